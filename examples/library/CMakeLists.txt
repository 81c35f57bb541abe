cmake_minimum_required(VERSION 3.22)
project(nic_budget LANGUAGES CXX)

find_package(ringside 0.1 REQUIRED)
add_executable(nic_budget nic_budget.cpp)
target_link_libraries(nic_budget PRIVATE ringside::ringside)
