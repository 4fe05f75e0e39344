foreach(name sim_experiments sim_nvblas wrong_blas)
    add_library(${name} MODULE ${name}.c)
    be_test_only(${name})
    target_link_libraries(${name} PRIVATE be_backend)
endforeach()

be_test(test_bench_parts test_bench_parts.c USES be_bench)
