using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Threading;

namespace Telemd.Tests
{
    /// <summary>Plays the scripts of the conformance suite, which sdk/conformance/README.md describes.</summary>
    internal static class Driver
    {
        private static readonly Stack<Scope> Open = new();
        private static Recorder recorder = new();
        private static bool exited;

        public static void Play(string folder)
        {
            for (int part = 1; !exited; part++)
            {
                string path = $"{folder}/{part}";
                while (!File.Exists(path))
                {
                    Thread.Sleep(20);
                }
                foreach (string line in File.ReadLines(path))
                {
                    Step(line.Split(' ').Select(Uri.UnescapeDataString).ToArray());
                }
                File.WriteAllText(path + ".done", "");
            }
        }

        private static void Step(string[] step)
        {
            double Number(int i) => step[i] == "inf" ? double.PositiveInfinity : double.Parse(step[i], CultureInfo.InvariantCulture);
            Action play = step[0] switch
            {
                "open" => () => Start(step, (int)Number(9)),
                "set" => () => recorder.Stat(step[1]).Set(Number(2)),
                "count" => () => recorder.Counter(step[1]).Add(Number(2)),
                "zone" => () => recorder.Zone = step[1],
                "phase" => () => recorder.Phase = step[1],
                "event" => () => _ = step.Skip(4).Chunk(2).Aggregate(recorder.Event(step[1], step[2], (ulong)Number(3)), (e, pair) => e.With(pair[0], pair[1])),
                "begin" => () => Open.Push(recorder.Scope(step[1], step[2])),
                "end" => () => Open.Pop().Dispose(),
                "sleep" => () => Thread.Sleep((int)Number(1)),
                "frame" => () => recorder.EndFrame(Number(1)),
                "dropped" => () => recorder.Stat("dropped").Set(recorder.Dropped),
                "exit" => () => exited = true, // and nothing disposes of the recorder
                _ => throw new InvalidDataException("no step is called " + step[0]),
            };
            play();
        }

        private static void Start(string[] step, int bufferBytes) => recorder = new Recorder(new RecorderOptions
        {
            Server = step[1],
            Token = step[3],
            RunId = step[4],
            Game = step[5],
            Build = step[6],
            Config = step[7],
            Device = step[8],
            BufferBytes = bufferBytes,
            ExitWait = TimeSpan.FromMinutes(1),
        });
    }
}
