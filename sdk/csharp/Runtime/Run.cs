#nullable enable
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Text.RegularExpressions;

namespace Telemd
{
    /// <summary>Completes, checks and encodes the description of a run.</summary>
    internal static class Run
    {
        private const int MaxBytes = Writer.MaxBatchBytes / 8;
        private const int MaxMapEntries = 4096;

        public static string? Or(string? first, string? second) => string.IsNullOrEmpty(first) ? second : first;

        /// <summary>Makes a game's name out of a product's.</summary>
        public static string Slug(string? name)
        {
            string slug = Regex.Replace(name ?? "", "[^A-Za-z0-9_]+", "-").Trim('-');
            return slug.Length == 0 ? "game" : slug.Substring(0, Math.Min(slug.Length, 64));
        }

        public static RecorderOptions WithVariables(RecorderOptions given)
        {
            static string? Variable(string name) => Environment.GetEnvironmentVariable("TELEMD_" + name);
            bool experiment = !string.IsNullOrEmpty(Variable("RUN_ID"));
            string? Choose(string name, string? own) => experiment ? Or(Variable(name), own) : Or(own, Variable(name));

            RecorderOptions options = given.Copy();
            options.RunId = Choose("RUN_ID", given.RunId);
            options.Game = Choose("GAME", given.Game);
            options.Build = Choose("BUILD", given.Build);
            options.Config = Choose("CONFIG", given.Config);
            options.Kind = Choose("KIND", given.Kind);
            options.Server = Choose("SERVER", given.Server);
            // The game's own token is for its own daemon.
            options.Token = Choose("TOKEN", options.Server == given.Server ? given.Token : null);
            return options;
        }

        public static void AddDefaults(RecorderOptions options)
        {
            Assembly? program = Assembly.GetEntryAssembly();
            options.RunId = Or(options.RunId, "r-" + Guid.NewGuid().ToString("N").Substring(16));
            options.Game = Or(options.Game, Slug(program?.GetName().Name));
            options.Build = Or(options.Build, program?.GetCustomAttribute<AssemblyInformationalVersionAttribute>()?.InformationalVersion);
            options.OS = Or(options.OS, RuntimeInformation.OSDescription);
            options.Cpu ??= Processor();
        }

        /// <summary>Returns the field that opens every batch.</summary>
        public static Writer Encode(RecorderOptions options)
        {
            Check(options);
            var field = new Writer();
            int run = field.Begin(2);
            field.Name(1, options.RunId);
            field.Name(2, options.Game);
            field.Name(3, options.Build);
            Time(field, 4, options.BuildTime);
            field.Name(5, options.Branch);
            field.Name(6, options.Commit);
            field.Name(7, options.BuildConfig);
            field.Name(8, options.Kind);
            field.Name(9, options.Device);
            field.Name(10, options.Machine);
            int hardware = field.Begin(11);
            field.Name(1, options.Cpu);
            field.Name(2, options.Gpu);
            field.Name(3, options.Driver);
            field.Name(4, options.OS);
            field.End(hardware);
            field.Name(12, options.Scenario);
            field.Name(13, options.Config);
            field.Double(14, options.TargetFps);
            Time(field, 15, DateTimeOffset.UtcNow);
            field.Name(16, options.Match);
            field.Name(17, options.Role);
            field.Name(18, "sdk");
            Map(field, 19, options.Labels);
            Map(field, 20, options.Settings);
            field.End(run);
            Require(field.Length <= MaxBytes, $"Labels and Settings take {field.Length} bytes of every batch; keep them under {MaxBytes}");
            return field;
        }

        public static void Require(bool met, string otherwise)
        {
            if (!met)
            {
                throw new ArgumentException(otherwise);
            }
        }

        private static void Check(RecorderOptions options)
        {
            Require(IsId(options.Game), $"Game is \"{options.Game}\"; use 1 to 64 letters, digits, _ or -");
            Require(IsId(options.RunId), $"RunId is \"{options.RunId}\"; use 1 to 64 letters, digits, _ or -");
            Require(options.TargetFps is >= 0 and <= 100_000, $"TargetFps is {options.TargetFps}; give frames a second, or 0");
            Require(options.BuildTime?.UtcDateTime.Year is null or (>= 1970 and <= 2200), "BuildTime is outside the years 1970 to 2200; leave it null if it is unknown");
            Require(Math.Max(options.Labels.Count, options.Settings.Count) <= MaxMapEntries, $"Labels and Settings may each have {MaxMapEntries} entries");
            Require(options.BufferBytes >= 0, $"BufferBytes is {options.BufferBytes}; give a size, or 0 for the default");
            Require(options.ExitWait.TotalHours is >= 0 and <= 24, $"ExitWait is {options.ExitWait}; give from 0 to a day");
        }

        private static bool IsId(string? text) => Regex.IsMatch(text ?? "", @"\A[A-Za-z0-9_-]{1,64}\z");

        private static string? Processor()
        {
            try
            {
                return File.ReadLines("/proc/cpuinfo").FirstOrDefault(line => line.StartsWith("model name", StringComparison.Ordinal))?.Split(':', 2).Last().Trim();
            }
            catch (Exception e) when (e is IOException or UnauthorizedAccessException)
            {
                return Environment.GetEnvironmentVariable("PROCESSOR_IDENTIFIER");
            }
        }

        private static void Time(Writer to, int field, DateTimeOffset? time)
        {
            if (time is DateTimeOffset known)
            {
                int start = to.Begin(field);
                to.Number(1, (ulong)known.ToUnixTimeSeconds());
                to.Number(2, (ulong)(known.UtcTicks % TimeSpan.TicksPerSecond * 100));
                to.End(start);
            }
        }

        private static void Map(Writer to, int field, IDictionary<string, string> entries)
        {
            foreach (KeyValuePair<string, string> entry in entries)
            {
                to.Pair(field, entry.Key, entry.Value);
            }
        }
    }
}
