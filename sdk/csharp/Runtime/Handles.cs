#nullable enable
using System;
using System.Diagnostics;
using System.Threading;

namespace Telemd
{
    /// <summary>A registered stat. The default one records nothing.</summary>
    public readonly struct Stat
    {
        private readonly float[]? values;

        internal Stat(float[] values, int index)
        {
            this.values = values;
            Index = index;
        }

        internal int Index { get; }

        internal bool Registered => values != null;

        /// <summary>Gives the stat its value for this frame.</summary>
        public void Set(double value)
        {
            if (values != null)
            {
                values[Index] = (float)value;
            }
        }

        /// <summary>Adds to the stat's value for this frame, starting from 0.</summary>
        public void Add(double value)
        {
            if (values != null)
            {
                values[Index] = (float)value + (float.IsNaN(values[Index]) ? 0 : values[Index]);
            }
        }
    }

    /// <summary>An event that was just recorded.</summary>
    public readonly struct RecordedEvent
    {
        private readonly Handoff? handoff;
        private readonly long number;

        internal RecordedEvent(Handoff handoff, long number)
        {
            this.handoff = handoff;
            this.number = number;
        }

        /// <summary>Adds an attribute, of up to 64. It does nothing after the next event, or the frame's end.</summary>
        public RecordedEvent With(string key, string? value)
        {
            handoff?.AddAttribute(number, key, value);
            return this;
        }
    }

    /// <summary>A named stretch of one thread's time, for a using statement.</summary>
    public readonly struct Scope : IDisposable
    {
        private readonly ScopeQueue? queue;
        private readonly string? name, subject;
        private readonly long start;

        internal Scope(ScopeQueue queue, string? name, string? subject)
        {
            this.queue = queue;
            this.name = name;
            this.subject = subject;
            start = Stopwatch.GetTimestamp();
        }

        /// <summary>Ends the scope, which must be on the thread that began it.</summary>
        public void Dispose() =>
            queue?.Add(new EndedScope { Start = start, End = Stopwatch.GetTimestamp(), Thread = Thread.CurrentThread, Name = name, Subject = subject });
    }
}
