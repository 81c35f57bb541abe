#include "mpi/bench/variables.h"

#include <array>

#include "core/error.h"
#include "core/text.h"

namespace ringside::bench {
namespace {

/// Writes first, if there is a value to write, and then reads.
int access_variable(const Variable& variable, const int* written) {
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  int count = 0;
  if (variable.index < 0 || MPI_T_cvar_handle_alloc(variable.index, nullptr, &handle, &count) != MPI_SUCCESS) {
    throw InputError(text("this MPI has no control variable {}, so nothing can be forced", variable.name));
  }
  int value = -1;
  if (written != nullptr) MPI_T_cvar_write(handle, written);
  MPI_T_cvar_read(handle, &value);
  MPI_T_cvar_handle_free(&handle);
  return value;
}

}  // namespace

Variable find_variable(const std::string& name) {
  Variable variable{.name = name};
  int index = 0;
  if (MPI_T_cvar_get_index(name.c_str(), &index) != MPI_SUCCESS) return variable;
  std::array<char, 8192> words{};
  int length = words.size();
  int no_name = 0;
  int ignored = 0;
  int scope = 0;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_T_enum values = MPI_T_ENUM_NULL;
  if (MPI_T_cvar_get_info(index, nullptr, &no_name, &ignored, &type, &values, words.data(), &length, &ignored,
                          &scope) != MPI_SUCCESS) {
    return variable;
  }
  variable.index = index;
  variable.writable = scope != MPI_T_SCOPE_CONSTANT && scope != MPI_T_SCOPE_READONLY;
  variable.description = words.data();
  int count = 0;
  no_name = 0;
  if (values != MPI_T_ENUM_NULL) MPI_T_enum_get_info(values, &count, nullptr, &no_name);
  variable.value_names.resize(count);
  for (int item = 0; item < count; ++item) {
    int value = 0;
    length = words.size();
    MPI_T_enum_get_item(values, item, &value, words.data(), &length);
    if (value >= 0 && value < count) variable.value_names[value] = words.data();
  }
  return variable;
}

int read_variable(const Variable& variable) { return access_variable(variable, nullptr); }

void write_variable(const Variable& variable, int value) {
  if (access_variable(variable, &value) == value) return;
  throw InputError(text("this MPI doesn't let {} be set to {}, so nothing can be forced", variable.name, value));
}

}  // namespace ringside::bench
