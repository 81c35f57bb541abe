#include "execute/matcher.h"

#include <random>

#include "execute/replay/pending_requests.h"
#include "records/trace.h"
#include "support/support.h"

namespace ringside {

TEST(Matcher, AgreesWithAScanOfAllPostings) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    const auto pick = [&](unsigned n) { return static_cast<int>(random() % n); };
    Matcher matcher;
    std::vector<Matcher::Unmatched> waiting;
    for (std::uint32_t posting = 0; posting < 500; ++posting) {
      const bool is_send = pick(2) == 0;
      Envelope envelope{random() % 2 == 0 ? 0U : 1U, pick(3), pick(2), pick(3)};
      if (!is_send && posting > 100 && pick(3) == 0) envelope.source = any_source;
      if (!is_send && posting > 100 && pick(3) == 0) envelope.tag = any_tag;
      const auto partner = std::find_if(waiting.begin(), waiting.end(), [&](const Matcher::Unmatched& other) {
        const Envelope& sent = is_send ? envelope : other.envelope;
        const Envelope& wanted = is_send ? other.envelope : envelope;
        return other.is_send != is_send && sent.context == wanted.context && sent.destination == wanted.destination &&
               (wanted.source == any_source || wanted.source == sent.source) &&
               (wanted.tag == any_tag || wanted.tag == sent.tag);
      });
      ASSERT_EQ(is_send ? matcher.match_send(envelope, posting) : matcher.match_receive(envelope, posting),
                partner == waiting.end() ? no_index : partner->posting);
      if (partner == waiting.end()) {
        waiting.push_back({envelope, posting, is_send});
      } else {
        waiting.erase(partner);
      }
    }
    EXPECT_EQ(matcher.unmatched().size(), waiting.size());
  }
}

TEST(PendingRequests, AgreeWithAPlainListWhenLong) {
  std::mt19937 random(1);
  PendingRequests pending;
  std::vector<PendingRequests::Entry> plain;
  for (std::uint32_t i = 0; i < 6000; ++i) {
    const Envelope envelope{0, 0, 1, static_cast<int>(random() % 20)};
    if (random() % 100 < (i / 1000 % 2 == 0 ? 70 : 30)) {
      pending.add(plain.emplace_back(PendingRequests::Entry{envelope, {i}}));
      continue;
    }
    const bool newest = random() % 4 == 0 && !plain.empty();
    const auto expected = newest ? plain.end() - 1 : std::find_if(plain.begin(), plain.end(), [&](const auto& entry) {
      return entry.envelope == envelope;
    });
    const auto found = newest ? pending.take_newest() : pending.take_oldest(envelope);
    ASSERT_EQ(found.has_value(), expected != plain.end());
    if (!found) continue;
    ASSERT_EQ(found->request.message, expected->request.message);
    plain.erase(expected);
  }
}

}  // namespace ringside
