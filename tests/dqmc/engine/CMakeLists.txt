# Users run this one on references of their own, so it sits beside the command.
add_executable(test_green test_green.c)
target_link_libraries(test_green PRIVATE be_dqmc_engine be_test_support PkgConfig::JANSSON)
target_include_directories(test_green PRIVATE ${CMOCKA_INCLUDE_DIRS})
file(GLOB references greens/*.json)
add_test(NAME test_green COMMAND test_green ${references})

add_library(be_dense_chain STATIC dense_chain.c)
target_link_libraries(be_dense_chain PUBLIC be_dqmc_engine be_test_support)

foreach(device cpu sim cuda)
    be_test(test_sweep_${device} test_sweep.c USES be_dense_chain)
    target_compile_definitions(test_sweep_${device} PRIVATE DEVICE="${device}")
endforeach()
if(TARGET breakeven_cuda)
    add_dependencies(test_green breakeven_cuda)
    add_dependencies(test_sweep_cuda breakeven_cuda)
endif()
