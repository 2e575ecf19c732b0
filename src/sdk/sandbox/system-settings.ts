const ETC =
  "alternatives ld.so.cache passwd group nsswitch.conf hosts localtime os-release ssl/certs ssl/openssl.cnf";

/** What programs need of `/etc`. A path that does not exist is passed over. */
export const systemSettings = (): string[] => ETC.split(" ").map((name) => `/etc/${name}`);
