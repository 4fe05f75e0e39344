foreach(part model engine measure run)
    add_subdirectory(${part})
endforeach()
