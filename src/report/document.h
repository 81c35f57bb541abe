#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/finding.h"
#include "core/verdict.h"
#include "report/cluster_map.h"

namespace ringside {

struct Heading {
  std::string words;
};

struct Paragraph {
  std::string words;
};

/// Lines to show exactly as they are, such as commands.
struct Verbatim {
  std::string lines;
};

struct Column {
  std::string title;
  bool numeric = false;  // aligned to the right
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
};

std::vector<std::string> titles_of(const Table& table);

/// A finding's places for a person: "a.log:3, 9, b.log:7 and 4 more".
std::string evidence_summary(const Finding& finding);

// Pictures appear in HTML alone, and so must add no fact that the text lacks.

struct Axis {
  enum class Unit : std::uint8_t { plain, bytes, seconds };
  std::string title;
  Unit unit = Unit::plain;
  bool logarithmic = false;
};

struct LineChart {
  struct Point {
    double x = 0;
    double y = 0;
    std::string mark;  // a label to draw at the point, such as a new algorithm's name
    double low = 0;    // the spread around y, where high is above low
    double high = 0;
  };
  struct Series {
    std::string name;
    std::vector<Point> points;
  };
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series;
};

/// Horizontal bars; the series are stacked.
struct BarChart {
  struct Series {
    std::string name;
    std::vector<double> values;  // one per label
  };
  std::string title;
  Axis value;
  std::vector<std::string> labels;
  std::vector<Series> series;
};

/// A table whose cells are shaded in HTML. Other formats show the table.
struct HeatMap {
  Table table;
  std::vector<std::vector<double>> badness;  // per cell, from 0 to 1
};

struct Fold;
using Block =
    std::variant<Heading, Paragraph, Verbatim, Table, Finding, LineChart, BarChart, HeatMap, ClusterMap, Fold>;

/// Details, which a page hides until they are asked for. A terminal shows them under their title.
struct Fold {
  std::string title;
  std::vector<Block> blocks;
};

/// The first screen of a report that has a verdict; see report/summary.h.
struct Summary {
  struct Fact {
    std::string name;  // "Date", "Hardware"
    std::string value;
  };
  Verdict verdict = Verdict::unjudged;
  Blamed blamed;
  Findings main;      // copies of the few that decide and explain the verdict
  std::string drain;  // how to drain the hosts at fault; empty if there are none
  std::vector<Fact> facts;
};

/// What a command has to say to a person, whatever the format. All its strings are plain text.
struct Document {
  std::string title;    // of the page; the terminal doesn't show it
  std::string verdict;  // the answer in a line, shown first
  std::vector<Block> blocks;
  std::optional<Summary> summary;

  // For quoting the evidence; see report/quotes.h. The keys are "FILE:LINE".
  std::string log_folder;                        // whose files may be quoted, though it is no input
  std::map<std::string, Place> result_rows;      // to quote in place of a run's first line, which says little
  std::map<std::string, std::string> log_lines;  // filled in as the document is rendered
};

/// For a page, the blocks with their findings under a heading, and all but the first few of those folded away.
std::vector<Block> with_findings_folded(const std::vector<Block>& blocks);

}  // namespace ringside
