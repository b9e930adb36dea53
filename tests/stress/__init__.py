"""Long-running stress tests. Build with tests/run, then: cd tests && python3 -m stress.NAME"""
