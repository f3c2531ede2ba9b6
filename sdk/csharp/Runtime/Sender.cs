#nullable enable
using System;
using System.Collections.Generic;
using System.Threading;

namespace Telemd
{
    /// <summary>Delivers batches in order from a bounded buffer, trying each until it is acknowledged.</summary>
    internal sealed class Sender : IDisposable
    {
        private const int DefaultBufferBytes = 32 << 20, FirstPauseMs = 50, LongestPauseMs = 3000;

        private readonly Transport transport;
        private readonly Tally lostFrames;
        private readonly Action<string> complain;
        private readonly int bufferBytes;
        private readonly Thread thread;
        private readonly CancellationTokenSource givenUp = new();
        private readonly Random random = new();
        private string? failure;

        // The queue's lock guards the rest.
        private readonly Queue<Batch> waiting = new();
        private long waitingBytes;
        private byte[]? spare;
        private bool ended;

        // The frames that are neither delivered nor counted as lost, those being posted included.
        private long owed;

        public Sender(RecorderOptions options, Tally lostFrames, Action<string> complain)
        {
            transport = new Transport(options.Server!, options.Token);
            bufferBytes = options.BufferBytes == 0 ? DefaultBufferBytes : options.BufferBytes;
            this.lostFrames = lostFrames;
            this.complain = complain;
            thread = new Thread(DeliverAll) { Name = "telemd sender", IsBackground = true };
            thread.Start();
        }

        /// <summary>A full buffer gives up its oldest batches, since the newest show what is happening now, and the very last ends the run.</summary>
        public void Enqueue(ReadOnlySpan<byte> body, int frames, bool last)
        {
            lock (waiting)
            {
                // A little room lets the next batch use the same array.
                byte[] array = spare?.Length >= body.Length && spare.Length <= 2 * body.Length ? spare : new byte[body.Length * 9 / 8];
                spare = null;
                body.CopyTo(array);
                while (waiting.Count > 0 && waitingBytes + array.Length > bufferBytes)
                {
                    Settle(Shift().Frames, delivered: false);
                }
                waiting.Enqueue(new Batch { Body = new ArraySegment<byte>(array, 0, body.Length), Frames = frames });
                waitingBytes += array.Length;
                owed += frames;
                ended = last;
                Monitor.Pulse(waiting);
            }
        }

        /// <summary>Waits for the last batch, and then counts what is left as dropped.</summary>
        public void Finish(TimeSpan wait)
        {
            // OnError may be what disposes of the recorder.
            if (Thread.CurrentThread == thread || thread.Join(wait))
            {
                return;
            }
            lock (waiting)
            {
                Settle(owed, delivered: false);
            }
            givenUp.Cancel();
            complain($"the end of the run was not delivered in time; {lostFrames.Count} frames were lost in all");
        }

        public void Dispose()
        {
            givenUp.Cancel();
            transport.Dispose();
        }

        private Batch Shift()
        {
            Batch oldest = waiting.Dequeue();
            waitingBytes -= oldest.Body.Array!.Length;
            return oldest;
        }

        // Once the run is given up, nothing is owed, and so nothing is counted twice.
        private void Settle(long frames, bool delivered)
        {
            frames = Math.Min(frames, owed);
            owed -= frames;
            lostFrames.Add(delivered ? 0 : frames);
        }

        private void DeliverAll()
        {
            for (bool last = false; !last;)
            {
                Batch batch;
                lock (waiting)
                {
                    while (waiting.Count == 0)
                    {
                        Monitor.Wait(waiting);
                    }
                    batch = Shift();
                    last = ended && waiting.Count == 0;
                }
                bool delivered = Deliver(batch.Body);
                lock (waiting)
                {
                    Settle(batch.Frames, delivered);
                    spare = batch.Body.Array;
                }
            }
        }

        private bool Deliver(ArraySegment<byte> body)
        {
            for (int pauseMs = FirstPauseMs; !givenUp.IsCancellationRequested; pauseMs = Math.Min(2 * pauseMs, LongestPauseMs))
            {
                (Outcome outcome, string? reason) = transport.Post(body, givenUp.Token);
                if (reason != null && reason != failure && !givenUp.IsCancellationRequested)
                {
                    complain(reason);
                }
                failure = reason;
                if (outcome is Outcome.Acknowledged or Outcome.Refused)
                {
                    return outcome == Outcome.Acknowledged;
                }
                // A token will not be fixed while the game is exiting.
                if (outcome == Outcome.Denied && Volatile.Read(ref ended))
                {
                    return false;
                }
                Pause(pauseMs);
            }
            return false;
        }

        // Jitter keeps a room of testers from all coming back in the same instant. The run's end cuts a long pause short.
        private void Pause(int mostMs)
        {
            int left = random.Next(mostMs / 2, mostMs);
            do
            {
                Thread.Sleep(Math.Min(left, 100));
                left -= 100;
            }
            while (left > 0 && !Volatile.Read(ref ended));
        }

        private struct Batch
        {
            public ArraySegment<byte> Body;
            public int Frames;
        }
    }
}
