#nullable enable
using System;
using System.Threading;

namespace Telemd
{
    /// <summary>Takes frames from the game's thread to the collector's, in fixed memory and with no lock.</summary>
    internal sealed class Handoff
    {
        private const int MaxAttributes = 64;

        private readonly Ring<Frame> frames = new(1 << 12);
        private readonly Ring<float> values = new(1 << 19);
        private readonly Ring<Entry> entries = new(1 << 15);
        private long framesEnded, lastEvent;
        private int attributes;
        private bool overflowed;

        public ScopeQueue Scopes { get; } = new();

        public Tally LostFrames { get; } = new();

        /// <summary>Counts those that were dropped too.</summary>
        public long FramesEnded => Volatile.Read(ref framesEnded);

        public void Add(in Entry entry)
        {
            lastEvent++;
            overflowed |= !entries.Write(entry);
        }

        public RecordedEvent AddEvent(string? kind, string? name, ulong entity)
        {
            Add(new Entry { Type = EntryType.Event, Key = kind, Text = name, Number = entity });
            attributes = 0;
            return new RecordedEvent(this, lastEvent);
        }

        public void AddAttribute(long toEvent, string? key, string? value)
        {
            if (toEvent == lastEvent && attributes++ < MaxAttributes)
            {
                overflowed |= !entries.Write(new Entry { Type = EntryType.Attribute, Key = key, Text = value });
            }
        }

        public void EndFrame(Frame frame, ReadOnlySpan<float> frameValues, bool keep)
        {
            frame.Values = frameValues.Length;
            frame.Entries = entries.Unpublished;
            keep = keep && !overflowed && values.Write(frameValues) && frames.Write(frame);
            values.Settle(keep);
            entries.Settle(keep);
            frames.Settle(keep);
            if (!keep)
            {
                LostFrames.Add(1);
            }
            overflowed = false;
            lastEvent++;
            Volatile.Write(ref framesEnded, frame.Number + 1);
        }

        public bool Take(WholeFrame into)
        {
            if (frames.IsEmpty)
            {
                return false;
            }
            into.Frame = frames.Read();
            into.Values.Clear();
            into.Entries.Clear();
            for (int i = 0; i < into.Frame.Values; i++)
            {
                into.Values.Add(values.Read());
            }
            for (int i = 0; i < into.Frame.Entries; i++)
            {
                into.Entries.Add(entries.Read());
            }
            return true;
        }

        /// <summary>A queue for one writer and one reader, whose size is a power of two.</summary>
        private sealed class Ring<T>
        {
            private readonly T[] items;
            private long written, published, read;

            public Ring(int size) => items = new T[size];

            public int Unpublished => (int)(written - published);

            public bool IsEmpty => read == Volatile.Read(ref published);

            private long Room => items.Length - (written - Volatile.Read(ref read));

            public bool Write(in T item)
            {
                if (Room == 0)
                {
                    return false;
                }
                items[Place(written++)] = item;
                return true;
            }

            public bool Write(ReadOnlySpan<T> some)
            {
                if (Room < some.Length)
                {
                    return false;
                }
                int beforeEnd = Math.Min(some.Length, items.Length - Place(written));
                some.Slice(0, beforeEnd).CopyTo(items.AsSpan(Place(written)));
                some.Slice(beforeEnd).CopyTo(items);
                written += some.Length;
                return true;
            }

            /// <summary>Shows the reader what has been written, or else takes it back.</summary>
            public void Settle(bool keep)
            {
                written = keep ? written : published;
                Volatile.Write(ref published, written);
            }

            public T Read()
            {
                T item = items[Place(read)];
                Volatile.Write(ref read, read + 1);
                return item;
            }

            private int Place(long position) => (int)(position & (items.Length - 1));
        }
    }
}
