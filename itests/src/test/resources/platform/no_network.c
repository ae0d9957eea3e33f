/*
 * An iphlpapi.dll that knows no network adapter. Java lists the adapters to seed SecureRandom, with a function that
 * Wine 8 lacks, and that ends the process.
 */
enum { ERROR_NOT_SUPPORTED = 50 };

#define UNSUPPORTED(name) \
    __declspec(dllexport) unsigned name(void) { return ERROR_NOT_SUPPORTED; }

UNSUPPORTED(GetAdaptersAddresses)
UNSUPPORTED(GetAnycastIpAddressTable)
UNSUPPORTED(GetIfTable2)
UNSUPPORTED(GetUnicastIpAddressTable)
