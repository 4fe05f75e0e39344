be_test(test_memory test_memory.c USES be_base)

# One program over each implementation, for test_private_json.py to compare.
foreach(kind jansson private)
    add_executable(json_copy_${kind} json_copy.c)
    be_test_only(json_copy_${kind})
    target_link_libraries(json_copy_${kind} PRIVATE be_json)
endforeach()
target_link_libraries(json_copy_private PRIVATE be_private_json)
be_test(test_ranks test_ranks.c USES be_base)
