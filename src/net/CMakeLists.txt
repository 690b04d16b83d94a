pkg_check_modules(security REQUIRED IMPORTED_TARGET GLOBAL libsasl2 krb5 krb5-gssapi)

outfall_part(net USES outfall_base PkgConfig::security)
