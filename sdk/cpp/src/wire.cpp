#include "wire.hpp"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "floats are copied to the wire as they are, which needs a little-endian machine"
#endif

namespace telemd::detail {
namespace {

enum WireType { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

void put_varint(std::string &out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) {
    out.push_back(static_cast<char>(value | 0x80));
  }
  out.push_back(static_cast<char>(value));
}

void put_tag(std::string &out, int field, WireType type) {
  put_varint(out, static_cast<std::uint64_t>(field) << 3 | static_cast<std::uint64_t>(type));
}

// The length of the character that opens text, or 0 if it is not UTF-8.
std::size_t character_bytes(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) {
    return 1;
  }
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (lead < 0xc2 || lead > 0xf4 || length > text.size()) {
    return 0;
  }
  std::uint32_t code = lead & (0x7fU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xc0) != 0x80) {
      return 0;
    }
    code = code << 6 | (next & 0x3fU);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return overlong || surrogate || code > 0x10ffff ? 0 : length;
}

}  // namespace

std::string_view view(const char *text, std::size_t limit) {
  return text == nullptr ? std::string_view("") : std::string_view(text).substr(0, limit);
}

std::string valid_utf8(std::string_view text) {
  std::string valid(text);
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t length = character_bytes(text.substr(at));
    if (length == 0) {
      valid[at++] = '?';
    }
    at += length;
  }
  return valid;
}

void put_uint(std::string &out, int field, std::uint64_t value) {
  if (value != 0) {
    put_tag(out, field, kVarint);
    put_varint(out, value);
  }
}

void put_float(std::string &out, int field, float value) {
  if (value != 0) {
    put_tag(out, field, kFixed32);
    out.append(reinterpret_cast<const char *>(&value), sizeof value);
  }
}

void put_double(std::string &out, int field, double value) {
  if (value != 0) {
    put_tag(out, field, kFixed64);
    out.append(reinterpret_cast<const char *>(&value), sizeof value);
  }
}

void put_bytes(std::string &out, int field, std::string_view bytes) {
  if (!bytes.empty()) {
    put_tag(out, field, kDelimited);
    put_varint(out, bytes.size());
    out.append(bytes);
  }
}

void put_text(std::string &out, int field, std::string_view text) { put_bytes(out, field, valid_utf8(text)); }

void put_floats(std::string &out, int field, const float *values, std::size_t count) {
  put_bytes(out, field, {reinterpret_cast<const char *>(values), count * sizeof(float)});
}

void put_map_entry(std::string &out, int field, std::string_view key, std::string_view value) {
  std::string entry;
  put_text(entry, 1, key);
  put_text(entry, 2, value);
  put_bytes(out, field, entry);
}

}  // namespace telemd::detail
