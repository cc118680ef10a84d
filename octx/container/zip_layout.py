"""The records of a ZIP file. Section numbers are those of PKWARE's APPNOTE 6.3.10."""

from struct import Struct

STORE, DEFLATE, DEFLATE64 = 0, 8, 9

ENCRYPTED = 0x2041  # plain or strong encryption, or a masked directory
HAS_DESCRIPTOR = 0x0008
PATCHED = 0x0020
UTF8_NAME = 0x0800

ZIP64_EXTRA = 0x0001
UNICODE_PATH_EXTRA = 0x7075
PADDING_EXTRA = 0xD935

# A field with all bits set says that the value is in a ZIP64 record.
MAX_16 = 0xFFFF
MAX_32 = 0xFFFFFFFF

# 4.3.7: signature, version, flags, method, time and date, CRC, packed size, size, name and extra lengths
LOCAL, LOCAL_SIGNATURE = Struct("<4sHHHIIIIHH"), b"PK\x03\x04"
# 4.3.9
DESCRIPTOR_SIGNATURE = b"PK\x07\x08"
# 4.3.12: as LOCAL with the maker's version before, then comment length, disk, two attributes, offset
CENTRAL, CENTRAL_SIGNATURE = Struct("<4sHHHHIIIIHHHHHII"), b"PK\x01\x02"
# 4.3.14: signature, length of the rest, two versions, two disks, two counts, directory size and offset
END64, END64_SIGNATURE = Struct("<4sQHHIIQQQQ"), b"PK\x06\x06"
# 4.3.15: signature, disk, offset of END64, number of disks
LOCATOR, LOCATOR_SIGNATURE = Struct("<4sIQI"), b"PK\x06\x07"
# 4.3.16: signature, two disks, two counts, directory size and offset, comment length
END, END_SIGNATURE = Struct("<4sHHHHIIH"), b"PK\x05\x06"
# 4.5.1: ID and length
EXTRA = Struct("<HH")
