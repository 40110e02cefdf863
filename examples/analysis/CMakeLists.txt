cmake_minimum_required(VERSION 3.16)
project(reaching_writes CXX)

find_package(qptr 0.2 REQUIRED)

add_executable(reaching_writes reaching_writes.cc)
target_link_libraries(reaching_writes PRIVATE qptr::qptr)
