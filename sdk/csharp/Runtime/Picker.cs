#nullable enable
using System;

namespace Telemd
{
    /// <summary>Why a frame's scopes are wanted. From Slow on, each may spend bytes that the one before must leave.</summary>
    internal enum Worth
    {
        Nothing,
        Sample,
        Neighbour,
        Slow,
        Hitch,
        Worst,
    }

    /// <summary>Says which frames' scopes matter, and how many bytes each may take, by the rules of the Go SDK's picker.</summary>
    internal sealed class Picker
    {
        private const double BytesPerSecond = 32 << 10, BurstBytes = 120 * BytesPerSecond, SampleShare = 0.25;
        private const double SlowRatio = 1.5, SlowLeastMs = 2, HitchRatio = 3, HitchMs = 50, FreezeMs = 500, WorseRatio = 1.25;
        private const double NormalRatio = 1.15, FirstSamplePauseMs = 250, LongestSamplePauseMs = 5000;
        private const int FramesBeforeSample = 4, RecentFrames = 31;

        private readonly float[] recent = new float[RecentFrames], sorted = new float[RecentFrames];
        private string? phase;
        private long frames;
        private bool afterSlow;
        private double phaseStartMs, nextSampleMs;

        // Samples have a share of their own, so that a slow stretch still has frames to compare with.
        private double samplesOwe, othersOwe;

        // The longest frame sent since bytes ran short.
        private float worstMs;

        /// <summary>Takes each frame in order.</summary>
        public Worth Note(in Frame frame)
        {
            double earned = BytesPerSecond * frame.Ms / 1000;
            samplesOwe = Math.Max(0, samplesOwe - (earned * SampleShare));
            othersOwe = Math.Max(0, othersOwe - (earned * (1 - SampleShare)));
            if (Allowance(Worth.Slow) >= ScopeSorter.MaxFrameBytes)
            {
                worstMs = 0;
            }
            if (frame.Phase != phase)
            {
                phase = frame.Phase;
                phaseStartMs = nextSampleMs = frame.StartMs;
                frames = 0;
            }
            Worth worth = Rank(frame);
            afterSlow = worth >= Worth.Slow;
            recent[frames++ % RecentFrames] = frame.Ms;
            return worth;
        }

        public int Allowance(Worth worth)
        {
            double share = worth == Worth.Worst ? 1 : worth == Worth.Hitch ? 0.75 : 0.5;
            double left = worth == Worth.Sample ? (BurstBytes * SampleShare) - samplesOwe : (BurstBytes * (1 - SampleShare) * share) - othersOwe;
            return (int)Math.Max(0, left);
        }

        public void Spend(Worth worth, in Frame frame, int bytes)
        {
            if (worth == Worth.Sample)
            {
                samplesOwe += bytes;
                // Samples come quickly at first, so that an early hitch has some.
                nextSampleMs = frame.StartMs + Math.Clamp((frame.StartMs - phaseStartMs) / 2, FirstSamplePauseMs, LongestSamplePauseMs);
                return;
            }
            othersOwe += bytes;
            if (worth >= Worth.Hitch)
            {
                worstMs = Math.Max(worstMs, frame.Ms);
            }
        }

        private Worth Rank(in Frame frame)
        {
            float ms = frame.Ms, usual = 0, previous = 0;
            if (frames > 0)
            {
                int count = (int)Math.Min(frames, RecentFrames);
                Array.Copy(recent, sorted, count);
                Array.Sort(sorted, 0, count);
                usual = sorted[(count - 1) / 2];
                previous = recent[(frames - 1) % RecentFrames];
            }
            bool playing = phase == Frame.Play;
            bool slow = frames > 0 && ms > SlowRatio * usual && ms > usual + SlowLeastMs;
            bool hitch = ms >= FreezeMs || (ms >= HitchMs && ms > SlowRatio * Math.Min(usual, previous)) || (slow && ms > HitchRatio * usual);
            bool sample = playing && frames >= FramesBeforeSample && frame.StartMs >= nextSampleMs && ms <= NormalRatio * usual;
            return
                hitch && playing ? (ms > WorseRatio * worstMs ? Worth.Worst : Worth.Hitch) :
                hitch || slow ? Worth.Slow :
                sample ? Worth.Sample :
                afterSlow ? Worth.Neighbour :
                Worth.Nothing;
        }
    }
}
