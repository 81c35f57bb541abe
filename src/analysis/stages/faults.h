#pragma once

#include <vector>

#include "analysis/stages/ledger.h"
#include "analysis/stages/outcome.h"

namespace ringside::stages {

/// The faults found so far. A later stage may say more exactly where an earlier one's is.
class Faults {
 public:
  explicit Faults(const Staging& staging) : staging_(staging) {}

  /// The last of the `bad` results gives its rails and its figures. It is merged with a known fault of the same part.
  void add(Fault::Kind kind, Hosts hosts, const Results& bad);
  /// Once a stage has ended: drops what the others account for.
  void tidy();

  /// Null if none accounts for a launch going as it did.
  const Fault* cause_of(const Result& result) const;
  /// Whether a fault of this kind has the host, on one of these rails.
  bool has(Fault::Kind kind, std::size_t host, const Gpus& rails = {}) const;
  /// The hosts that are neither blamed nor untested, leaf by leaf.
  Hosts hosts_in_service() const;

  std::vector<Fault> all;

 private:
  void join_neighbours();
  Gpus rails_with_fabric_faults(const Fault& fault) const;

  const Staging& staging_;
};

}  // namespace ringside::stages
