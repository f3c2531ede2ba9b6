#nullable enable
using System;
using System.Buffers.Binary;
using System.Text;

namespace Telemd
{
    /// <summary>
    /// Writes protobuf, with the field numbers of telemetry.proto, into a buffer that is used again.
    /// A library would be a second package for Unity's users to install.
    /// </summary>
    internal sealed class Writer
    {
        public const int MaxBatchBytes = (1 << 20) - 4096;
        private const int MaxNameBytes = 512;
        private const int MaxValueBytes = 4096;
        private const int Varint = 0, Fixed64 = 1, Sized = 2, Fixed32 = 5;

        private static readonly Encoding Utf8 = Encoding.GetEncoding("utf-8", EncoderFallback.ReplacementFallback, DecoderFallback.ReplacementFallback);

        private byte[] buffer = new byte[256];

        public int Length { get; private set; }

        public ReadOnlySpan<byte> Bytes => buffer.AsSpan(0, Length);

        /// <summary>Returns a name as the daemon will get it.</summary>
        public static string AsSent(string name) => Utf8.GetString(Utf8.GetBytes(Cut(name, MaxNameBytes, out _).ToArray()));

        public static int NameBytes(string? name)
        {
            Cut(name, MaxNameBytes, out int bytes);
            return bytes;
        }

        public void Clear() => Length = 0;

        public void Append(Writer other) => other.Bytes.CopyTo(Take(other.Length));

        public void Number(int field, ulong value)
        {
            if (value != 0)
            {
                Tag(field, Varint);
                Put(value);
            }
        }

        public void Double(int field, double value)
        {
            Tag(field, Fixed64);
            BinaryPrimitives.WriteInt64LittleEndian(Take(8), BitConverter.DoubleToInt64Bits(value));
        }

        public void Float(int field, float value)
        {
            Tag(field, Fixed32);
            Element(value);
        }

        /// <summary>Writes one of a packed field's values.</summary>
        public void Element(float value) => BinaryPrimitives.WriteInt32LittleEndian(Take(4), BitConverter.SingleToInt32Bits(value));

        public void Packed(int field, Writer elements)
        {
            Tag(field, Sized);
            Put((ulong)elements.Length);
            Append(elements);
        }

        public void Name(int field, string? text) => Text(field, text, MaxNameBytes);

        public void Pair(int field, string? key, string? value)
        {
            int start = Begin(field);
            Text(1, key, MaxNameBytes);
            Text(2, value, MaxValueBytes);
            End(start);
        }

        /// <summary>Opens a message, and returns what to give End.</summary>
        public int Begin(int field)
        {
            Tag(field, Sized);
            return Length;
        }

        public void End(int start)
        {
            int size = Length - start;
            Put((ulong)size);
            Span<byte> prefix = stackalloc byte[Length - start - size];
            Bytes.Slice(start + size).CopyTo(prefix);
            Array.Copy(buffer, start, buffer, start + prefix.Length, size);
            prefix.CopyTo(buffer.AsSpan(start));
        }

        /// <summary>Returns the whole characters that fit. Half of a surrogate pair becomes a "?".</summary>
        private static ReadOnlySpan<char> Cut(ReadOnlySpan<char> text, int limit, out int bytes)
        {
            int at = bytes = 0;
            while (at < text.Length)
            {
                char c = text[at];
                bool pair = at + 1 < text.Length && char.IsSurrogatePair(c, text[at + 1]);
                int size = pair ? 4 : c < 0x80 || char.IsSurrogate(c) ? 1 : c < 0x800 ? 2 : 3;
                if (bytes + size > limit)
                {
                    break;
                }
                bytes += size;
                at += pair ? 2 : 1;
            }
            return text.Slice(0, at);
        }

        private void Text(int field, string? text, int limit)
        {
            ReadOnlySpan<char> kept = Cut(text, limit, out int bytes);
            if (bytes > 0)
            {
                Tag(field, Sized);
                Put((ulong)bytes);
                Utf8.GetBytes(kept, Take(bytes));
            }
        }

        private void Tag(int field, int type) => Put((ulong)((field << 3) | type));

        private void Put(ulong value)
        {
            for (; value >= 0x80; value >>= 7)
            {
                Take(1)[0] = (byte)((value & 0x7f) | 0x80);
            }
            Take(1)[0] = (byte)value;
        }

        private Span<byte> Take(int bytes)
        {
            if (Length + bytes > buffer.Length)
            {
                Array.Resize(ref buffer, Math.Max(2 * buffer.Length, Length + bytes));
            }
            Length += bytes;
            return buffer.AsSpan(Length - bytes, bytes);
        }
    }
}
