#nullable enable
using System;
using System.Collections.Generic;
using Unity.Profiling;
using UnityEngine;

namespace Telemd
{
    /// <summary>Adds what Unity measures to each frame.</summary>
    internal sealed class EngineStats
    {
        private const int UsualDelay = 4;
        private const double Megabytes = 1.0 / (1 << 20);

        private readonly Recorder recorder;
        private readonly Stat game, render, gpu;
        private readonly List<(ProfilerRecorder Source, Stat Stat, double Scale)> counters = new();
        private readonly FrameTiming[] timings = new FrameTiming[1];

        // By how many frames ago each ended.
        private readonly float[] recentMs = new float[Collector.HeldFrames + 1];
        private ulong lastTimestamp;

        public EngineStats(Recorder recorder)
        {
            this.recorder = recorder;
            game = recorder.Stat("game_ms");
            render = recorder.Stat("render_ms");
            gpu = recorder.Stat("gpu_ms");
            Follow(ProfilerCategory.Memory, "Total Used Memory", "mem/unity", Megabytes);
            Follow(ProfilerCategory.Memory, "System Used Memory", "mem/process", Megabytes);
            Follow(ProfilerCategory.Render, "Draw Calls Count", "draw_calls", 1);
            Follow(ProfilerCategory.Render, "Batches Count", "batches", 1);
            Follow(ProfilerCategory.Render, "Triangles Count", "triangles", 1);
        }

        public void EndFrame()
        {
            foreach ((ProfilerRecorder source, Stat stat, double scale) in counters)
            {
                if (source.Valid && source.Count > 0)
                {
                    stat.Set(source.LastValue * scale);
                }
            }
            recorder.EndFrame();
            Array.Copy(recentMs, 1, recentMs, 2, recentMs.Length - 2);
            recentMs[1] = recorder.LastFrameMs;

            FrameTimingManager.CaptureFrameTimings();
            if (FrameTimingManager.GetLatestTimings(1, timings) > 0 && timings[0].frameStartTimestamp != lastTimestamp)
            {
                FrameTiming timing = timings[0];
                lastTimestamp = timing.frameStartTimestamp;
                int framesAgo = Age(timing.cpuFrameTime);
                SetLate(game, framesAgo, timing.cpuMainThreadFrameTime);
                SetLate(render, framesAgo, timing.cpuRenderThreadFrameTime);
                SetLate(gpu, framesAgo, timing.gpuFrameTime);
            }
        }

        public void Stop() => counters.ForEach(counter => counter.Source.Dispose());

        private void Follow(ProfilerCategory category, string counter, string stat, double scale) =>
            counters.Add((ProfilerRecorder.StartNew(category, counter), recorder.Stat(stat), scale));

        // A hitch's times must land on the hitch, so a frame of another length is passed over. 0 is none.
        private int Age(double frameMs)
        {
            for (int distance = 0; distance < UsualDelay; distance++)
            {
                if (Fits(UsualDelay - distance, frameMs))
                {
                    return UsualDelay - distance;
                }
                if (Fits(UsualDelay + distance, frameMs))
                {
                    return UsualDelay + distance;
                }
            }
            return 0;
        }

        private bool Fits(int framesAgo, double frameMs) => Math.Abs(recentMs[framesAgo] - frameMs) <= 2 + (0.25 * frameMs);

        // Unity gives 0 for what it did not measure.
        private void SetLate(Stat stat, int framesAgo, double ms)
        {
            if (framesAgo > 0 && ms > 0)
            {
                recorder.SetLate(stat, framesAgo, ms);
            }
        }
    }
}
