#pragma once

#include <mpi.h>

#include <string>
#include <vector>

/// The library's control variables, through MPI's tool interface. Only those that hold an int.
namespace ringside::bench {

struct Variable {
  std::string name;
  int index = -1;  // -1 if the library has none of that name
  std::string description;
  std::vector<std::string> value_names;  // by value; Open MPI gives them
  bool writable = false;
};

Variable find_variable(const std::string& name);
/// These throw an InputError if the variable is absent, or doesn't hold the value afterwards.
int read_variable(const Variable& variable);
void write_variable(const Variable& variable, int value);

}  // namespace ringside::bench
