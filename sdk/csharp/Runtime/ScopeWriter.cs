#nullable enable
using System;
using System.Collections.Generic;
using System.Threading;

namespace Telemd
{
    /// <summary>Encodes a batch's scopes, with each text listed once.</summary>
    internal sealed class ScopeWriter
    {
        private const int MaxThreads = 128;
        private const string GameThread = "game";

        /// <summary>The most that the names of a batch's threads take.</summary>
        public const int ThreadBytes = MaxThreads * 520;

        private readonly Dictionary<string, int> texts = new();
        private readonly Dictionary<Thread, string> threads = new();

        public Writer Fields { get; } = new();

        public int Count { get; private set; }

        public void Clear()
        {
            Fields.Clear();
            texts.Clear();
            Count = 0;
            if (threads.Count == MaxThreads)
            {
                threads.Clear();
            }
        }

        /// <summary>Returns how many were left out, for being on one thread too many.</summary>
        public int Add(WholeFrame whole)
        {
            Frame frame = whole.Frame;
            // With times in whole steps, each start, end and length is exact as a float, so no child is rounded out of its parent.
            double step = Math.Pow(2, Math.Ceiling(Math.Log(1 + Frame.ToMs(frame.EndTicks - frame.StartTicks), 2)) - 23);
            double MsAt(long ticks) => Math.Floor(Frame.ToMs(ticks - frame.StartTicks) / step) * step;
            int leftOut = 0;
            foreach (EndedScope scope in whole.Scopes)
            {
                string? thread = scope.Thread == frame.Thread ? GameThread : NameOf(scope.Thread!);
                if (thread == null)
                {
                    leftOut++;
                    continue;
                }
                ulong threadPlace = Place(thread), name = Place(Run.Or(scope.Name, "(unnamed)")), subject = Place(scope.Subject);
                int start = Fields.Begin(12);
                Fields.Number(1, (ulong)frame.Number);
                Fields.Float(5, (float)MsAt(scope.Start));
                Fields.Float(6, (float)(MsAt(scope.End) - MsAt(scope.Start)));
                Fields.Number(7, threadPlace);
                Fields.Number(8, name);
                Fields.Number(9, subject);
                Fields.End(start);
                Count++;
            }
            return leftOut;
        }

        private ulong Place(string? text)
        {
            if (string.IsNullOrEmpty(text))
            {
                return 0;
            }
            if (!texts.TryGetValue(text, out int place))
            {
                texts[text] = place = texts.Count + 1;
                Fields.Name(13, text);
            }
            return (ulong)place;
        }

        private string? NameOf(Thread thread)
        {
            if (threads.TryGetValue(thread, out string? name) || threads.Count == MaxThreads)
            {
                return name;
            }
            string given = Run.Or(thread.Name, "thread")!;
            name = given = given.Substring(0, Math.Min(given.Length, 100));
            for (int number = 2; name == GameThread || threads.ContainsValue(name); number++)
            {
                name = $"{given} {number}";
            }
            return threads[thread] = name;
        }
    }
}
