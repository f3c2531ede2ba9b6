#nullable enable
using System;
using System.Collections.Generic;

namespace Telemd
{
    /// <summary>The registered stats, and their values in the frame that is being played.</summary>
    internal sealed class StatTable
    {
        public const int MaxStats = 8192;

        /// <summary>The most that protobuf adds to a stat's description, with one value.</summary>
        public const int Overhead = 16;

        private const int MaxBytes = Writer.MaxBatchBytes / 4;

        private readonly float[] values = new float[MaxStats], initial = new float[MaxStats];
        private readonly Writer[] descriptions = new Writer[MaxStats];

        // Going by spelling first spares a game that keeps no handles the garbage of folding each name.
        private readonly Dictionary<string, Stat> bySpelling = new(), byKey = new();
        private readonly Action<string> complain;
        private string? complaint;
        private int count, bytes;

        public StatTable(Action<string> complain) => this.complain = complain;

        public ReadOnlySpan<float> Values => values.AsSpan(0, count);

        /// <summary>The collector may ask for any stat of a frame that it has been handed.</summary>
        public Writer Description(int index) => descriptions[index];

        public void Reset() => Array.Copy(initial, values, count);

        public void StartAtZero(Stat stat)
        {
            if (stat.Registered)
            {
                initial[stat.Index] = 0;
                stat.Add(0);
            }
        }

        public Stat Register(string? name, string? unit, string? better, string? parent)
        {
            if (bySpelling.TryGetValue(name ??= "", out Stat stat))
            {
                return stat;
            }
            // The daemon folds the dotted capital too, and refuses a batch with two stats of one name.
            string key = Writer.AsSent(name).ToLowerInvariant().Replace('\u0130', 'i');
            if (!byKey.TryGetValue(key, out stat))
            {
                stat = Add(key, name, unit, better, parent);
            }
            if (bySpelling.Count < 2 * MaxStats)
            {
                bySpelling[name] = stat;
            }
            return stat;
        }

        private Stat Add(string key, string name, string? unit, string? better, string? parent)
        {
            var description = new Writer();
            description.Name(1, name);
            description.Name(3, unit);
            description.Name(4, better);
            description.Name(5, parent);
            string? problem =
                key.Length == 0 ? "it has no name" :
                key == "frame_ms" ? "frame times go to EndFrame" :
                better is not (null or "" or "lower" or "higher") ? $"better is \"{better}\"; use lower or higher, or leave it out" :
                count == MaxStats || bytes + description.Length + Overhead > MaxBytes ? "a batch has no room for more stats; keep ids out of their names" :
                null;
            if (problem != null)
            {
                if (problem != complaint)
                {
                    complain($"the stat \"{name}\" is not recorded: {complaint = problem}");
                }
                return default;
            }
            bytes += description.Length + Overhead;
            descriptions[count] = description;
            values[count] = initial[count] = float.NaN;
            return byKey[key] = new Stat(values, count++);
        }
    }
}
