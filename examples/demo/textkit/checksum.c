/* The checksums of gzip and zlib. */
#include "textkit.h"

static inline uint32_t crc_of_byte(uint32_t bits)
{
	for (int bit = 0; bit < 8; bit++)
		bits = bits >> 1 ^ (bits & 1 ? 0xedb88320 : 0);
	return bits;
}

uint32_t crc32(const char *data, size_t size)
{
	uint32_t table[256];
	for (uint32_t byte = 0; byte < 256; byte++)
		table[byte] = crc_of_byte(byte);
	uint32_t crc = 0xffffffff;
	for (const char *end = data + size; data < end; data++)
		crc = crc >> 8 ^ table[(crc ^ *data) & 0xff];
	return ~crc;
}

uint32_t adler32(const char *data, size_t size)
{
	uint64_t low = 1, high = 0;
	for (size_t at = 0; at < size; at++) {
		low = (low + (uint8_t)data[at]) % 65521;
		high = (high + low) % 65521;
	}
	return high % 65521 << 16 | low % 65521;
}
