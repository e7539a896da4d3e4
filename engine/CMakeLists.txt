retick_library(engine PUBLIC retick::schemas PRIVATE OpenSSL::Crypto)
