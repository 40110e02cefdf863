cmake_minimum_required(VERSION 3.16)
project(legalize CXX)

find_package(qptr 0.1 REQUIRED)

add_executable(legalize legalize.cc)
target_link_libraries(legalize PRIVATE qptr::qptr)
