using System;
using System.Diagnostics;
using System.Linq;
using System.Threading;

namespace Telemd.Tests
{
    /// <summary>Plays at 60 fps, so that caches are as cold as in a game, and prints what reporting costs.</summary>
    internal static class Benchmark
    {
        private const double FrameUs = 1e6 / 60;
        private const int Frames = 1200;

        public static void Measure(string server)
        {
            double idleUs = Play(new Recorder()).ProcessUs;
            using var recorder = new Recorder(new RecorderOptions { Server = server, Game = "benchmark" });
            Play(recorder); // compiles it
            (double[] us, double processUs, long gameBytes, long allBytes) = Play(recorder);
            Console.WriteLine($"A frame of 64 stats, 10 scopes and an event, over {Frames} frames of which {recorder.Dropped} were dropped:");
            Print("the game's thread, median", us[Frames / 2]);
            Print("the game's thread, p99", us[Frames * 99 / 100]);
            Print("CPU on all threads, above the same loop with no server", processUs - idleUs);
            Console.WriteLine($"garbage: {gameBytes} bytes on the game's thread; {allBytes * 60 / Frames} bytes a second on the others");
        }

        private static void Print(string what, double us) => Console.WriteLine($"{what}: {us:F1} us, {100 * us / FrameUs:F3}% of a 60 fps frame");

        private static (double[] Us, double ProcessUs, long GameBytes, long AllBytes) Play(Recorder recorder)
        {
            Stat[] stats = Enumerable.Range(0, 64).Select(i => recorder.Stat($"cpu/system{i}")).ToArray();
            double[] us = new double[Frames];
            TimeSpan cpu = Process.GetCurrentProcess().TotalProcessorTime;
            long allBytes = GC.GetTotalAllocatedBytes(precise: true), gameBytes = GC.GetAllocatedBytesForCurrentThread();
            for (int frame = 0; frame < Frames; frame++)
            {
                Thread.Sleep(16);
                long start = Stopwatch.GetTimestamp();
                foreach (Stat stat in stats)
                {
                    stat.Set(frame * 1e-4);
                }
                for (int i = 0; i < 10; i++)
                {
                    using Scope scope = recorder.Scope("Think", "Goblin");
                }
                recorder.Event("tier", "enemy", (ulong)frame).With("from", "low").With("to", "full");
                recorder.EndFrame();
                us[frame] = Stopwatch.GetElapsedTime(start).TotalMicroseconds;
            }
            gameBytes = GC.GetAllocatedBytesForCurrentThread() - gameBytes;
            allBytes = GC.GetTotalAllocatedBytes(precise: true) - allBytes;
            cpu = Process.GetCurrentProcess().TotalProcessorTime - cpu;
            Array.Sort(us);
            return (us, cpu.TotalMicroseconds / Frames, gameBytes, allBytes);
        }
    }
}
