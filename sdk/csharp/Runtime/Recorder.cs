#nullable enable
using System;
using System.Diagnostics;
using System.Threading;

namespace Telemd
{
    /// <summary>
    /// Records one run. Apart from making it, registering a stat and disposing of it, no call waits, locks or allocates.
    /// Use it from one thread at a time, except for <see cref="Scope"/>, <see cref="Dispose"/> and the counts of what was dropped.
    /// </summary>
    public sealed class Recorder : IDisposable
    {
        private const double MaxFrameMs = 24 * 3600e3;

        private readonly StatTable? stats;
        private readonly Handoff? handoff;
        private readonly Collector? collector;
        private readonly GarbageStats? garbage;
        private readonly Func<long> clock = Stopwatch.GetTimestamp;
        private Frame frame = new() { Phase = Frame.Play };
        private int disposed;

        /// <summary>Starts the run's first frame. The daemon need not be up.</summary>
        /// <exception cref="ArgumentException">The options cannot work.</exception>
        public Recorder(RecorderOptions options)
        {
            options = Run.WithVariables(options ?? throw new ArgumentNullException(nameof(options)));
            if (string.IsNullOrEmpty(options.Server))
            {
                return;
            }
            Run.AddDefaults(options);
            Writer run = Run.Encode(options);
            RunId = options.RunId!;
            Action<string> complain = Harmless(options.OnError ?? (message => Console.Error.WriteLine("telemd: " + message)));
            stats = new StatTable(complain);
            garbage = new GarbageStats(this);
            handoff = new Handoff();
            collector = new Collector(options, run, stats, handoff, complain);
            AppDomain.CurrentDomain.ProcessExit += OnExit;
            if (!options.SurvivesExceptions)
            {
                AppDomain.CurrentDomain.UnhandledException += OnExit;
            }
            clock = options.Clock;
            frame.EndTicks = clock();
        }

        /// <summary>Makes one that records nothing, whatever the variables say.</summary>
        internal Recorder()
        {
        }

        /// <summary>The id that the run goes by, or empty if nothing is being recorded.</summary>
        public string RunId { get; } = "";

        /// <summary>Counts the frames that will never arrive. The run shows them as a gap.</summary>
        public long Dropped => handoff?.LostFrames.Count ?? 0;

        /// <summary>Counts the scopes that found no room: in memory, or, of the frames that matter, in the budget.</summary>
        public long DroppedScopes => handoff?.Scopes.Lost.Count ?? 0;

        /// <summary>Where the player is, from this frame on.</summary>
        public string? Zone { get; set; }

        /// <summary>play, loading, warmup or menu, from this frame on. Only play is judged.</summary>
        public string Phase { get; set; } = Frame.Play;

        /// <summary>What the engine knows better than the game, for as long as it is set.</summary>
        internal string? EnginePhase { get; set; }

        internal float LastFrameMs => frame.Ms;

        /// <summary>
        /// Registers a stat that is absent from frames that do not set it. A name that is already registered, in any letter
        /// case, gives the same stat. The rest is for a name outside the vocabulary; better is lower or higher.
        /// </summary>
        public Stat Stat(string name, string? unit = null, string? better = null, string? parent = null) =>
            stats?.Register(name, unit, better, parent) ?? default;

        /// <summary>Registers a stat that starts every frame at 0.</summary>
        public Stat Counter(string name)
        {
            Stat stat = Stat(name);
            stats?.StartAtZero(stat);
            return stat;
        }

        /// <summary>Records something that happened in this frame.</summary>
        public RecordedEvent Event(string kind, string? name, ulong entity = 0)
        {
            switch (kind)
            {
                case "zone":
                    Zone = frame.Zone = name;
                    break;
                case "phase":
                    Phase = frame.Phase = Run.Or(name, Frame.Play)!;
                    break;
            }
            return handoff?.AddEvent(kind, name, entity) ?? default;
        }

        /// <summary>
        /// Begins a scope, on any thread. The name says what the code does; the subject says to what, such as an asset's
        /// path. Only the scopes of slow frames, their neighbours and a few normal frames are sent.
        /// </summary>
        public Scope Scope(string name, string? subject = null) => handoff == null ? default : new Scope(handoff.Scopes, name, subject);

        /// <summary>Ends a frame that has lasted since the last one ended, and starts the next.</summary>
        public void EndFrame()
        {
            long now = clock();
            EndFrame(Frame.ToMs(now - frame.EndTicks), now);
        }

        /// <summary>Ends a frame whose real time the game has measured. One that is not from 0 to a day is dropped.</summary>
        public void EndFrame(double ms) => EndFrame(ms, clock());

        /// <summary>Ends the run, and waits for the last batches. The process's exit does this too.</summary>
        public void Dispose()
        {
            if (collector != null && Interlocked.Exchange(ref disposed, 1) == 0)
            {
                AppDomain.CurrentDomain.ProcessExit -= OnExit;
                AppDomain.CurrentDomain.UnhandledException -= OnExit;
                collector.Dispose();
            }
        }

        /// <summary>Sends the frames that have ended, as there may be no more for a long time.</summary>
        internal void SendSoon() => collector?.Urge();

        /// <summary>Sets a stat in a frame that has ended, up to <see cref="Collector.HeldFrames"/> ago.</summary>
        internal void SetLate(Stat stat, int framesAgo, double value)
        {
            if (stat.Registered && framesAgo <= frame.Number)
            {
                handoff?.Add(new Entry { Type = EntryType.LateValue, Number = (ulong)(frame.Number - framesAgo), Stat = stat.Index, Value = (float)value });
            }
        }

        // An exception on one of the recorder's threads would end the game.
        private static Action<string> Harmless(Action<string> listener) => message =>
        {
            try
            {
                listener(message);
            }
            catch (Exception e)
            {
                Console.Error.WriteLine($"telemd: {message}; and OnError threw {e}");
            }
        };

        private void OnExit(object? sender, EventArgs e) => Dispose();

        private void EndFrame(double ms, long now)
        {
            if (handoff == null || disposed != 0)
            {
                return;
            }
            garbage!.Measure();
            NoteZoneAndPhase(handoff);
            bool timed = ms is >= 0 and <= MaxFrameMs;
            frame.Ms = timed ? (float)ms : 0;
            frame.StartTicks = frame.EndTicks;
            frame.EndTicks = now;
            frame.Thread = Thread.CurrentThread;
            handoff.EndFrame(frame, stats!.Values, timed);
            stats.Reset();
            frame.Number++;
            frame.StartMs += frame.Ms;
        }

        private void NoteZoneAndPhase(Handoff to)
        {
            string? phase = EnginePhase ?? Run.Or(Phase, Frame.Play);
            if (Zone != frame.Zone)
            {
                to.AddEvent("zone", frame.Zone = Zone, 0);
            }
            if (phase != frame.Phase)
            {
                to.AddEvent("phase", frame.Phase = phase, 0);
            }
        }
    }
}
