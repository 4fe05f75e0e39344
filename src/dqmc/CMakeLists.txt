foreach(part model kernels engine measure run)
    add_subdirectory(${part})
endforeach()
