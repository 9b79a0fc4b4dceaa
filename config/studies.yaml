suites: {}
