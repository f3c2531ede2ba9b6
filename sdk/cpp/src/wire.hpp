// Just enough protobuf to write telemetry.proto, so that a game links no protobuf runtime.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace telemd::detail {

// Returns at most limit bytes of text, which may be null.
std::string_view view(const char *text, std::size_t limit);

// Returns text with "?" for each byte that is not UTF-8, which would get a batch refused.
std::string valid_utf8(std::string_view text);

// Each of these appends one field, and leaves out a zero or empty one.
void put_uint(std::string &out, int field, std::uint64_t value);
void put_float(std::string &out, int field, float value);
void put_double(std::string &out, int field, double value);
void put_bytes(std::string &out, int field, std::string_view bytes);
void put_text(std::string &out, int field, std::string_view text);
void put_floats(std::string &out, int field, const float *values, std::size_t count);
void put_map_entry(std::string &out, int field, std::string_view key, std::string_view value);

}  // namespace telemd::detail
