# Sets BE_HAVE_CUDA, and with it enables the CUDA language.
set(BE_HAVE_CUDA OFF)
if(BE_CUDA)
    find_package(CUDAToolkit 11.0 QUIET)
    if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
        set(BE_HAVE_CUDA ON)
    endif()
endif()

# Compiles each NAME.cu for the GPU alone, and gives `target` the result as be_image_NAME. Such
# code needs no CUDA runtime, with its exit handlers and its primary context.
function(be_embed_kernels target)
    set(flags -std=c++17 -O3 -Xfatbin=-compress-all $<$<BOOL:${BE_WERROR}>:--Werror=all-warnings>)
    foreach(architecture IN LISTS CMAKE_CUDA_ARCHITECTURES)
        string(REGEX MATCH "^[0-9]+[a-z]?" number ${architecture})
        if(NOT number)
            list(APPEND flags -arch=${architecture})
            continue()
        endif()
        if(NOT architecture MATCHES "-virtual$")
            list(APPEND flags -gencode=arch=compute_${number},code=sm_${number})
        endif()
        if(NOT architecture MATCHES "-real$")
            list(APPEND flags -gencode=arch=compute_${number},code=compute_${number})
        endif()
    endforeach()
    foreach(source IN LISTS ARGN)
        get_filename_component(name ${source} NAME_WE)
        set(image ${CMAKE_CURRENT_BINARY_DIR}/${name}.fatbin)
        set(dependencies IMPLICIT_DEPENDS CXX ${source})
        if(CMAKE_GENERATOR MATCHES Ninja)
            set(dependencies DEPFILE ${image}.d)
        endif()
        add_custom_command(OUTPUT ${image} ${image}.c
            COMMAND ${CMAKE_CUDA_COMPILER} -fatbin ${flags} -I${PROJECT_SOURCE_DIR}/src
                    -MD -MF ${image}.d ${source} -o ${image}
            COMMAND ${CUDAToolkit_BIN_DIR}/bin2c --const --type longlong --name be_image_${name}
                    ${image} > ${image}.c
            DEPENDS ${source} ${dependencies} COMMAND_EXPAND_LISTS VERBATIM
            COMMENT "Building the kernels of ${name}.cu")
        target_sources(${target} PRIVATE ${image}.c)
    endforeach()
endfunction()

# A GPU runs the code of any earlier one with the same major number, so the first of each will do.
# The oldest and the newest come with PTX.
function(be_list_families result)
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE listing)
    string(REGEX MATCHALL "[0-9]+" numbers "${listing}")
    list(SORT numbers COMPARE NATURAL)
    list(GET numbers 0 oldest)
    list(FILTER numbers INCLUDE REGEX "0$")
    list(REMOVE_ITEM numbers ${oldest})
    list(POP_BACK numbers newest)
    list(TRANSFORM numbers APPEND -real)
    set(${result} ${oldest} ${numbers} ${newest} PARENT_SCOPE)
endfunction()

if(BE_HAVE_CUDA)
    if(NOT CMAKE_CUDA_COMPILER)
        set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
    endif()
    # The driver takes the newest code that a GPU can run. The tensor cores' FP64 instructions came
    # with 8.0 and grew with 9.0, whose PTX gives them to every later GPU.
    if(BE_ALL_CARDS)
        be_list_families(CMAKE_CUDA_ARCHITECTURES)
    elseif(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
        if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13.0)
            set(CMAKE_CUDA_ARCHITECTURES 75-virtual 80-real 90)
        elseif(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 11.8)
            set(CMAKE_CUDA_ARCHITECTURES 60-virtual 80-real 90)
        else()
            set(CMAKE_CUDA_ARCHITECTURES 60-virtual 80)
        endif()
    endif()
    enable_language(CUDA)
    set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
    add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>)
    if(BE_WERROR)
        add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>)
    endif()
    message(STATUS "CUDA ${CUDAToolkit_VERSION}: building the GPU plug-in")
    return()
endif()

find_library(BE_NVIDIA_DRIVER libcuda.so.1)
if(BE_CUDA AND (BE_NVIDIA_DRIVER OR EXISTS /proc/driver/nvidia OR EXISTS /dev/nvidiactl))
    message(WARNING "There is an NVIDIA driver, but no CUDA toolkit, so the GPU will not be used. "
                    "Install it with 'sudo apt-get install nvidia-cuda-toolkit', and build again.")
else()
    message(STATUS "No CUDA toolkit in use: building for the CPU only")
endif()
