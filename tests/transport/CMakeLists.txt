retick_tests(transport retick::transport OpenSSL::SSL)
