#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "core/finding.h"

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

using Block = std::variant<Heading, Paragraph, Verbatim, Table, Finding, LineChart, BarChart, HeatMap>;

/// What a command has to say to a person, whatever the format. All its strings are plain text.
struct Document {
  std::string title;    // of the page; the terminal doesn't show it
  std::string verdict;  // the answer in a line, shown first
  std::vector<Block> blocks;
};

}  // namespace ringside
