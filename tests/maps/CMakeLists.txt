barynet_program_tests(maps)
