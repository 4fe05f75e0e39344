add_library(breakeven_experiments MODULE experiments.cu)
target_link_libraries(breakeven_experiments PRIVATE CUDA::cublas ${CMAKE_DL_LIBS})
