foreach(part model kernels engine measure run scan)
    add_subdirectory(${part})
endforeach()
