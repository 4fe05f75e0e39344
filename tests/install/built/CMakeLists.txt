# Stands in for the project where a wheel is made of a build that exists, by that build's own rules.
cmake_minimum_required(VERSION 3.18)
project(built NONE)
add_custom_target(breakeven_wheel)
install(SCRIPT $ENV{BREAKEVEN_BUILD}/python/cmake_install.cmake COMPONENT wheel)
