#nullable enable
using System;
using System.Collections.Generic;
using System.Diagnostics;

namespace Telemd
{
    /// <summary>
    /// Says who is reporting, and where to. TELEMD_SERVER, TELEMD_TOKEN, TELEMD_GAME, TELEMD_BUILD, TELEMD_CONFIG and
    /// TELEMD_KIND fill what is left empty. When TELEMD_RUN_ID is set, as in an experiment, they beat these options.
    /// </summary>
    public sealed class RecorderOptions
    {
        /// <summary>The daemon's address, such as http://127.0.0.1:7470. With none, nothing is recorded.</summary>
        public string? Server { get; set; }

        /// <summary>A token that may send, if the daemon asks for one.</summary>
        public string? Token { get; set; }

        /// <summary>1 to 64 letters, digits, _ or -. By default, the program's name.</summary>
        public string? Game { get; set; }

        /// <summary>Of the same form as <see cref="Game"/>. By default, a random one.</summary>
        public string? RunId { get; set; }

        /// <summary>What is being played. By default, the program's version.</summary>
        public string? Build { get; set; }

        /// <summary>When it was built, which puts builds in order.</summary>
        public DateTimeOffset? BuildTime { get; set; }

        /// <summary>The branch that it was built from.</summary>
        public string? Branch { get; set; }

        /// <summary>The commit that it was built from.</summary>
        public string? Commit { get; set; }

        /// <summary>Such as Debug or Release.</summary>
        public string? BuildConfig { get; set; }

        /// <summary>playtest (the default), nightly or bench.</summary>
        public string? Kind { get; set; }

        /// <summary>The kind of device, such as deck.</summary>
        public string? Device { get; set; }

        /// <summary>The one machine.</summary>
        public string? Machine { get; set; }

        /// <summary>The processor. By default, what Linux or Windows calls it.</summary>
        public string? Cpu { get; set; }

        /// <summary>The graphics card.</summary>
        public string? Gpu { get; set; }

        /// <summary>The graphics driver.</summary>
        public string? Driver { get; set; }

        /// <summary>The operating system. By default, what the runtime calls it.</summary>
        public string? OS { get; set; }

        /// <summary>What is being done, such as a tour's name.</summary>
        public string? Scenario { get; set; }

        /// <summary>The name of the settings under test.</summary>
        public string? Config { get; set; }

        /// <summary>The frame rate to hold; 0 leaves it to the daemon.</summary>
        public double TargetFps { get; set; }

        /// <summary>Joins a server's run and its clients'.</summary>
        public string? Match { get; set; }

        /// <summary>client (the default) or server.</summary>
        public string? Role { get; set; }

        /// <summary>Text to find and group runs by.</summary>
        public IDictionary<string, string> Labels { get; } = new Dictionary<string, string>();

        /// <summary>The game's settings, which some rules read.</summary>
        public IDictionary<string, string> Settings { get; } = new Dictionary<string, string>();

        /// <summary>Bounds the batches kept while the daemon is away; 0 is 32 MiB. Beyond it the oldest are dropped.</summary>
        public int BufferBytes { get; set; }

        /// <summary>How long the game may be held at exit for the last batches.</summary>
        public TimeSpan ExitWait { get; set; } = TimeSpan.FromSeconds(3);

        /// <summary>Hears, on any thread, why something failed. By default it goes to standard error.</summary>
        public Action<string>? OnError { get; set; }

        /// <summary>The engine plays on after an exception that nothing caught.</summary>
        internal bool SurvivesExceptions { get; set; }

        /// <summary>Times frames, in a Stopwatch's ticks.</summary>
        internal Func<long> Clock { get; set; } = Stopwatch.GetTimestamp;

        internal RecorderOptions Copy() => (RecorderOptions)MemberwiseClone();
    }
}
