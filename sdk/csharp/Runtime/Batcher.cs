#nullable enable
using System;
using System.Collections.Generic;

namespace Telemd
{
    /// <summary>
    /// Cuts frames into batches that are within the wire's limits. One frame always fits: the run may take an eighth
    /// of a batch, and the stats, the frame's events and its scopes a quarter each.
    /// </summary>
    internal sealed class Batcher
    {
        private const int CutAfterMs = 1000, MaxFrames = 1 << 16, MaxEvents = 1 << 15;
        private const int MaxEventBytes = Writer.MaxBatchBytes / 4;
        private const int Overhead = 2048 + ScopeWriter.ThreadBytes;

        private readonly Writer run, times = new(), events = new(), frameEvents = new(), batch = new();
        private readonly List<Column> columns = new();
        private readonly ScopeWriter scopes = new();
        private readonly StatTable stats;
        private readonly Sender sender;
        private readonly Tally lostScopes;
        private Frame first, latest;
        private long next;
        private int frames, eventCount, descriptionBytes;

        public Batcher(Writer run, StatTable stats, Sender sender, Tally lostScopes)
        {
            this.run = run;
            this.stats = stats;
            this.sender = sender;
            this.lostScopes = lostScopes;
        }

        /// <summary>Returns false if the frame has more events than a batch holds.</summary>
        public bool Add(WholeFrame whole, int scopeBytes)
        {
            int newEvents = EncodeEvents(whole);
            if (frameEvents.Length > MaxEventBytes)
            {
                return false;
            }
            while (columns.Count < whole.Values.Count)
            {
                descriptionBytes += stats.Description(columns.Count).Length + StatTable.Overhead;
                columns.Add(new Column());
            }
            long bytes = Overhead + run.Length + descriptionBytes + (4L * frames * (columns.Count + 1))
                + events.Length + frameEvents.Length + scopes.Fields.Length + scopeBytes;
            if (whole.Frame.Number != next || bytes > Writer.MaxBatchBytes || frames == MaxFrames
                || eventCount + newEvents > MaxEvents || scopes.Count + whole.Scopes.Count > ScopeSorter.MaxFrameScopes)
            {
                Flush();
            }

            latest = whole.Frame;
            next = latest.Number + 1;
            first = frames == 0 ? latest : first;
            times.Element(latest.Ms);
            for (int i = 0; i < whole.Values.Count; i++)
            {
                columns[i].Add(frames, whole.Values[i]);
            }
            frames++;
            events.Append(frameEvents);
            eventCount += newEvents;
            lostScopes.Add(scopes.Add(whole));
            if (latest.StartMs + latest.Ms - first.StartMs >= CutAfterMs)
            {
                Flush();
            }
            return true;
        }

        public void Flush()
        {
            if (frames > 0)
            {
                Send(last: false);
            }
        }

        /// <summary>Ends a run of so many frames, those that were dropped included.</summary>
        public void Finish(long runFrames)
        {
            if (frames == 0 || next < runFrames)
            {
                Flush();
                first = new Frame { Number = Math.Max(next, runFrames), StartMs = latest.StartMs + latest.Ms };
            }
            Send(last: true);
        }

        private int EncodeEvents(WholeFrame whole)
        {
            frameEvents.Clear();
            List<Entry> entries = whole.Entries;
            int count = 0;
            for (int i = 0; i < entries.Count && frameEvents.Length <= MaxEventBytes; i++)
            {
                if (entries[i].Type != EntryType.Event)
                {
                    continue;
                }
                int start = frameEvents.Begin(10);
                frameEvents.Number(1, (ulong)whole.Frame.Number);
                frameEvents.Name(2, Run.Or(entries[i].Key, "marker"));
                frameEvents.Name(3, entries[i].Text);
                frameEvents.Number(4, entries[i].Number);
                for (; i + 1 < entries.Count && entries[i + 1].Type == EntryType.Attribute; i++)
                {
                    frameEvents.Pair(5, entries[i + 1].Key, entries[i + 1].Text);
                }
                frameEvents.End(start);
                count++;
            }
            return count;
        }

        private void Send(bool last)
        {
            batch.Clear();
            batch.Append(run);
            batch.Number(3, (ulong)first.Number);
            batch.Double(4, first.StartMs);
            batch.Name(5, first.Zone);
            batch.Name(6, first.Phase);
            batch.Number(7, last ? 1UL : 0);
            batch.Packed(8, times);
            for (int i = 0; i < columns.Count; i++)
            {
                columns[i].MoveTo(batch, stats.Description(i), frames);
            }
            batch.Append(events);
            batch.Append(scopes.Fields);
            sender.Enqueue(batch.Bytes, frames, last);
            times.Clear();
            events.Clear();
            scopes.Clear();
            frames = eventCount = 0;
        }

        /// <summary>One stat's values in the open batch. A stat that has none is left out.</summary>
        private sealed class Column
        {
            private readonly Writer values = new();

            public void Add(int frame, float value)
            {
                if (float.IsFinite(value))
                {
                    Pad(frame);
                    values.Element(value);
                }
            }

            public void MoveTo(Writer batch, Writer description, int frames)
            {
                if (values.Length > 0)
                {
                    Pad(frames);
                    int start = batch.Begin(9);
                    batch.Append(description);
                    batch.Packed(2, values);
                    batch.End(start);
                    values.Clear();
                }
            }

            private void Pad(int frames)
            {
                while (values.Length < 4 * frames)
                {
                    values.Element(float.NaN);
                }
            }
        }
    }
}
