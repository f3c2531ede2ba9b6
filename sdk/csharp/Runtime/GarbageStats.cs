#nullable enable
using System;

namespace Telemd
{
    /// <summary>Reports what the garbage collector did in each frame.</summary>
    internal sealed class GarbageStats
    {
        // .NET has this from 7 on. .NET Standard, and so Unity, does not.
        private static readonly Func<TimeSpan>? TotalPause =
            (Func<TimeSpan>?)typeof(GC).GetMethod("GetTotalPauseDuration")?.CreateDelegate(typeof(Func<TimeSpan>));

        private readonly Stat collections, pause, heap;
        private int collected = GC.CollectionCount(0);
        private TimeSpan paused = TotalPause?.Invoke() ?? default;
        private double heapMb = double.NaN;

        public GarbageStats(Recorder recorder)
        {
            collections = recorder.Stat("gc/collections");
            // Only a stat with a parent can be named as a hitch's cause.
            pause = recorder.Stat("gc/pause_ms", "ms", parent: "frame_ms");
            heap = recorder.Stat("mem/managed");
        }

        public void Measure()
        {
            int count = GC.CollectionCount(0);
            collections.Set(count - collected);
            // Between collections the heap only grows, which would pass for a leak.
            if (count != collected)
            {
                heapMb = GC.GetTotalMemory(false) / (double)(1 << 20);
            }
            collected = count;
            heap.Set(heapMb);
            if (TotalPause != null)
            {
                TimeSpan total = TotalPause();
                pause.Set((total - paused).TotalMilliseconds);
                paused = total;
            }
        }
    }
}
