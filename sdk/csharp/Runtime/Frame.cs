#nullable enable
using System.Collections.Generic;
using System.Diagnostics;
using System.Threading;

namespace Telemd
{
    internal struct Frame
    {
        public const string Play = "play";

        public long Number;
        public double StartMs;
        public float Ms;
        public string? Zone, Phase;

        /// <summary>By the scopes' clock.</summary>
        public long StartTicks, EndTicks;
        public Thread? Thread;

        /// <summary>How many of each were handed over with it.</summary>
        public int Values, Entries;

        public static double ToMs(long ticks) => ticks * 1000.0 / Stopwatch.Frequency;
    }

    internal enum EntryType
    {
        Event,

        /// <summary>Of the event before it.</summary>
        Attribute,
        LateValue,
    }

    /// <summary>Whatever a frame may have any number of.</summary>
    internal struct Entry
    {
        public EntryType Type;

        /// <summary>An event's kind and name, or an attribute's key and value.</summary>
        public string? Key, Text;

        /// <summary>An event's entity, or the frame of a late value.</summary>
        public ulong Number;
        public int Stat;
        public float Value;
    }

    internal struct EndedScope
    {
        public long Start, End;
        public Thread? Thread;
        public string? Name, Subject;

        /// <summary>Its place in the order of ending, in which a scope follows those that it holds.</summary>
        public long Order;
    }

    /// <summary>A frame with all that belongs to it, in lists that are used again.</summary>
    internal sealed class WholeFrame
    {
        public Frame Frame;

        public List<float> Values { get; } = new();

        public List<Entry> Entries { get; } = new();

        public List<EndedScope> Scopes { get; } = new();
    }

    /// <summary>A count that any thread may add to.</summary>
    internal sealed class Tally
    {
        private long count;

        public long Count => Interlocked.Read(ref count);

        public void Add(long more) => Interlocked.Add(ref count, more);
    }
}
