using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Reflection;
using System.Threading;
using UnityEngine;
using UnityEngine.SceneManagement;

namespace Telemd.Tests
{
    /// <summary>Each plays a game, and prints its errors and counts for the Go tests, which also get its batches.</summary>
    internal static class Scripts
    {
        public static RecorderOptions Options(string server) => new()
        {
            Server = server,
            Token = "own-token",
            Game = "keep",
            ExitWait = TimeSpan.FromMinutes(1),
            OnError = message => Console.WriteLine("error " + message),
        };

        public static void EveryField(RecorderOptions o)
        {
            (o.RunId, o.Build, o.BuildTime, o.Branch, o.Commit) = ("r-1", "cl-1", DateTimeOffset.FromUnixTimeSeconds(1772413800), "main", "9be1c07");
            (o.BuildConfig, o.Kind, o.Device, o.Machine, o.Scenario, o.Config) = ("Test", "nightly", "deck", "deck-07", "tour", "low");
            (o.Cpu, o.Gpu, o.Driver, o.OS, o.TargetFps, o.Match, o.Role) = ("zen", "vangogh", "mesa", "linux", 30, "friday", "server");
            (o.Labels["team"], o.Settings["shadows"]) = ("ai", "off");
            var recorder = new Recorder(o);
            recorder.Stat("ping", "ms", "lower", "net").Add(40);
            GC.Collect();
            Close(recorder, 16);
        }

        public static void Gaps(RecorderOptions options)
        {
            var recorder = new Recorder(options);
            EndFrames(recorder, 10, -1, double.NaN, double.PositiveInfinity, 10);
            // Too many for a batch, then for the frame's own buffer.
            foreach (int events in new[] { 30_000, 40_000 })
            {
                for (int i = 0; i < events; i++)
                {
                    recorder.Event("spawn", "enemy", 1);
                }
                recorder.EndFrame(10);
            }
            Close(recorder);
        }

        public static void Extremes(RecorderOptions options)
        {
            var recorder = new Recorder(options);
            string euros = new('€', 2000);
            recorder.Zone = euros;
            RecordedEvent first = recorder.Event(null!, "\ud800 \udc00 🎮");
            recorder.Event("marker", null).With(null!, null).With(euros, euros);
            first.With("too", "late");
            string[] namesakes = { "I", "\u0130", "a\ud800", "a?" };
            Stat[] stats = namesakes.Concat(Enumerable.Range(0, 600).Select(i => i + euros)).Select(name => recorder.Stat(name)).ToArray();
            for (int frame = 0; frame < 500; frame++)
            {
                Array.ForEach(stats, stat => stat.Set(frame));
                recorder.EndFrame(1);
            }
            Close(recorder);
        }

        public static void Retries(RecorderOptions options)
        {
            using var refused = new ManualResetEventSlim();
            options.OnError += message => (message.Contains("refused") ? refused : null)?.Set();
            var recorder = new Recorder(options);
            // With so few frames, only a hang sends them.
            EndFrames(recorder, 1000, 500, 500);
            refused.Wait();
            Close(recorder, 5);
        }

        public static void TwoFrames(RecorderOptions options) => Close(new Recorder(options), 1000, 5);

        public static void Crash(RecorderOptions options)
        {
            EndFrames(new Recorder(options), 10, 10);
            throw new InvalidOperationException("the game's own bug");
        }

        public static void DaemonAway(RecorderOptions options)
        {
            options.ExitWait = TimeSpan.FromMilliseconds(50);
            options.OnError = _ => throw new InvalidOperationException("the listener's own bug");
            var recorder = new Recorder(options);
            long before = 0;
            for (int frame = 0; frame < 20_000; frame++)
            {
                before = frame == 2 ? GC.GetAllocatedBytesForCurrentThread() : before;
                using (recorder.Scope("Think", "Goblin"))
                {
                    recorder.Counter("Sleeps/Enemy").Add(1);
                    recorder.Zone = frame % 2 == 0 ? "stairs" : "crypt";
                    recorder.Event("tier", "enemy", 88).With("from", "low").With("to", "full");
                }
                recorder.EndFrame();
            }
            Count("garbage", GC.GetAllocatedBytesForCurrentThread() - before);
            Close(recorder);
        }

        public static void Misuse(RecorderOptions options)
        {
            foreach (Action<RecorderOptions> spoil in new Action<RecorderOptions>[]
            {
                o => o.Game = "my game", o => o.RunId = "a\n", o => o.TargetFps = double.NaN, o => o.BuildTime = default(DateTimeOffset),
                o => o.BufferBytes = -1, o => o.Server = "localhost:7470", o => o.Token = "a\nb", o => o.Server = null,
            })
            {
                RecorderOptions spoilt = options.Copy();
                spoil(spoilt);
                try
                {
                    using var off = new Recorder(spoilt);
                    using Scope scope = off.Scope("Tick");
                    off.Counter("sleeps/enemy").Add(1);
                    off.Event("marker", off.RunId).With("a", "b");
                    off.EndFrame();
                }
                catch (ArgumentException e)
                {
                    options.OnError!(e.Message.ReplaceLineEndings(" "));
                }
            }
            var recorder = new Recorder(options);
            recorder.Stat(null!).Set(1);
            recorder.Counter("Frame_MS").Add(1);
            recorder.Stat("score", better: "bigger").Set(1);
            recorder.Dispose();
            Close(recorder, 10);
        }

        public static void ScopePicking(RecorderOptions options)
        {
            var recorder = new Recorder(options);
            for (int frame = 0; frame < 1500; frame++)
            {
                Nest(recorder, "Tick", 1);
                recorder.EndFrame(frame is 100 or 188 ? 30 : 16);
            }
            Close(recorder);
        }

        /// <summary>Every other frame is a hitch, and the last is the worst.</summary>
        public static void ScopeSlowStretch(RecorderOptions options)
        {
            var recorder = new Recorder(options);
            for (int frame = 0; frame < 200; frame++)
            {
                for (int i = 0; i < 1500; i++)
                {
                    Nest(recorder, "Think", 1);
                }
                recorder.EndFrame(frame == 199 ? 400 : frame % 2 == 0 ? 20 : 100);
                Thread.Sleep(frame < 190 ? 4 : 100);
            }
            Close(recorder);
        }

        public static void ScopeCrowd(RecorderOptions options)
        {
            var recorder = new Recorder(options);
            void Work()
            {
                for (int i = 0; i < 500; i++)
                {
                    using Scope outer = recorder.Scope("Outer", "job");
                    Nest(recorder, "Inner", 1);
                }
            }
            List<Thread> workers = Enumerable.Range(0, 8).Select(_ => new Thread(Work) { Name = "worker" }).ToList();
            workers.ForEach(worker => worker.Start());
            workers.ForEach(worker => worker.Join());
            Close(recorder, 600);
        }

        public static void ScopesBeyondLimits(RecorderOptions options)
        {
            var recorder = new Recorder(options);
            Nest(recorder, "Deep", 600);
            recorder.EndFrame(600);
            using (recorder.Scope("Stall"))
            {
                for (int i = 0; i < 20_000; i++)
                {
                    Nest(recorder, i + new string('x', 600), 1);
                }
            }
            using (recorder.Scope("Across"))
            {
                Thread.Sleep(20);
                recorder.EndFrame(900);
                Thread.Sleep(20);
            }
            Close(recorder, 1200);
        }

        /// <summary>Frame 20 is a hitch, whose timings come five frames late like the rest.</summary>
        public static void Unity(RecorderOptions options)
        {
            long ms = 0;
            TelemdReporter.Starting += o => (o.Server, o.ExitWait, o.Clock) = (options.Server, options.ExitWait, () => ms * Stopwatch.Frequency / 1000);
            TelemdReporter reporter = new(), second = new();
            var timings = new List<FrameTiming>();
            FrameTimingManager.Source = () =>
            {
                float frameMs = TelemdReporter.Recorder.LastFrameMs;
                timings.Add(new FrameTiming { frameStartTimestamp = (ulong)timings.Count + 1, cpuFrameTime = frameMs, cpuMainThreadFrameTime = frameMs });
                return timings.Count < 5 ? null : timings[^5];
            };
            Send(reporter, "OnEnable");
            for (int frame = 0; frame < 30; frame++)
            {
                if (frame == 5)
                {
                    SceneManager.Switch("Crypt");
                    Send(second, "OnEnable");
                    Send(second, "Update");
                    Send(second, "OnDisable");
                }
                TelemdReporter.Recorder.Phase = frame < 8 ? "menu" : "play";
                ms += frame == 20 ? 100 : 16;
                Send(reporter, "Update");
            }
            Send(reporter, "OnApplicationQuit");
            Send(reporter, "OnDisable");
        }

        /// <summary>A second time in play mode, with a pause in mid-load and then a reload of scripts.</summary>
        public static void UnityInterrupted(RecorderOptions options)
        {
            TelemdReporter.Starting += _ => throw new InvalidOperationException("a subscriber from the last time");
            var reporter = new TelemdReporter();
            Send(reporter, "ForgetSubscribers");
            TelemdReporter.Starting += o => (o.Server, o.ExitWait) = (options.Server, options.ExitWait);
            Send(reporter, "OnEnable");
            Send(reporter, "Update");
            Send(reporter, "OnApplicationPause", true);
            Send(reporter, "OnApplicationPause", false);
            foreach (string message in new[] { "Update", "Update", "Update", "OnDisable", "OnEnable", "Update", "OnDisable" })
            {
                Send(reporter, message);
            }
        }

        private static void Send(TelemdReporter to, string message, params object[] args) =>
            typeof(TelemdReporter).GetMethod(message, BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static)!.Invoke(to, args);

        private static void Nest(Recorder recorder, string name, int depth)
        {
            using Scope scope = recorder.Scope(name);
            Thread.SpinWait(5);
            if (depth > 1)
            {
                Nest(recorder, name, depth - 1);
            }
        }

        private static void Count(string what, long count) => Console.WriteLine($"{what} {count}");

        private static void EndFrames(Recorder recorder, params double[] frames) => Array.ForEach(frames, recorder.EndFrame);

        private static void Close(Recorder recorder, params double[] lastFrames)
        {
            EndFrames(recorder, lastFrames);
            recorder.Dispose();
            Count("dropped", recorder.Dropped);
            Count("dropped_scopes", recorder.DroppedScopes);
        }
    }
}
