#nullable enable
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Threading;

namespace Telemd
{
    /// <summary>Turns frames into batches on one thread, and sends them on another, so that a slow network never stops the first.</summary>
    internal sealed class Collector : IDisposable
    {
        /// <summary>How long a frame waits for values and scopes that come after its end.</summary>
        public const int HeldFrames = 8;

        // Waking a thread takes a lock, so frames are polled for.
        private const int PollMs = 25;

        // The frames before a hang are sent without waiting for more.
        private const int StalledMs = 2000;

        private readonly Handoff handoff;
        private readonly Sender sender;
        private readonly Batcher batcher;
        private readonly ScopeSorter scopes;
        private readonly Picker picker = new();
        private readonly Queue<WholeFrame> held = new(), spare = new();
        private readonly Thread thread;
        private readonly TimeSpan exitWait;
        private volatile bool ending;
        private int urged;

        // It waits until the next frame shows whether it comes before a slow one.
        private WholeFrame? undecided;

        public Collector(RecorderOptions options, Writer run, StatTable stats, Handoff handoff, Action<string> complain)
        {
            this.handoff = handoff;
            exitWait = options.ExitWait;
            sender = new Sender(options, handoff.LostFrames, complain);
            batcher = new Batcher(run, stats, sender, handoff.Scopes.Lost);
            scopes = new ScopeSorter(handoff.Scopes);
            thread = new Thread(Collect) { Name = "telemd collector", IsBackground = true };
            thread.Start();
        }

        /// <summary>Has the frames that have ended sent without waiting for more.</summary>
        public void Urge() => Volatile.Write(ref urged, 1);

        public void Dispose()
        {
            ending = true;
            thread.Join();
            sender.Finish(exitWait);
            sender.Dispose();
        }

        private void Collect()
        {
            var sinceFrame = Stopwatch.StartNew();
            while (!ending)
            {
                Thread.Sleep(PollMs);
                bool urgent = Interlocked.Exchange(ref urged, 0) == 1;
                if (TakeFrames(handoff.FramesEnded))
                {
                    sinceFrame.Restart();
                }
                if (urgent || sinceFrame.ElapsedMilliseconds > StalledMs)
                {
                    ReleaseAll(Worth.Neighbour);
                    batcher.Flush();
                }
            }
            long frames = handoff.FramesEnded;
            TakeFrames(frames);
            ReleaseAll(Worth.Nothing);
            batcher.Finish(frames);
        }

        // The bound keeps a game that outruns this thread from holding it here.
        private bool TakeFrames(long ended)
        {
            bool found = false;
            scopes.Gather();
            for (long next = 0; next < ended;)
            {
                if (spare.Count == 0)
                {
                    spare.Enqueue(new WholeFrame());
                }
                if (!handoff.Take(spare.Peek()))
                {
                    break;
                }
                WholeFrame frame = spare.Dequeue();
                found = true;
                next = frame.Frame.Number + 1;
                SetLateValues(frame);
                held.Enqueue(frame);
                if (held.Count > HeldFrames)
                {
                    Release(held.Dequeue());
                }
            }
            return found;
        }

        private void SetLateValues(WholeFrame from)
        {
            foreach (Entry entry in from.Entries)
            {
                if (entry.Type != EntryType.LateValue)
                {
                    continue;
                }
                foreach (WholeFrame earlier in held)
                {
                    if (earlier.Frame.Number == (long)entry.Number && entry.Stat < earlier.Values.Count)
                    {
                        earlier.Values[entry.Stat] = entry.Value;
                    }
                }
            }
        }

        private void ReleaseAll(Worth last)
        {
            while (held.Count > 0)
            {
                Release(held.Dequeue());
            }
            Decide(last);
        }

        private void Release(WholeFrame frame)
        {
            scopes.Fill(frame);
            Worth worth = picker.Note(frame.Frame);
            Decide(worth >= Worth.Slow ? Worth.Neighbour : Worth.Nothing);
            undecided = frame;
            if (worth != Worth.Nothing)
            {
                Decide(worth);
            }
        }

        private void Decide(Worth worth)
        {
            if (undecided is not WholeFrame frame)
            {
                return;
            }
            undecided = null;
            int bytes = scopes.Afford(frame.Scopes, worth, picker.Allowance(worth));
            if (bytes > 0)
            {
                picker.Spend(worth, frame.Frame, bytes);
            }
            if (!batcher.Add(frame, bytes))
            {
                handoff.LostFrames.Add(1);
            }
            spare.Enqueue(frame);
        }
    }
}
