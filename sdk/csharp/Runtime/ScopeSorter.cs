#nullable enable
using System;
using System.Collections.Generic;

namespace Telemd
{
    /// <summary>Sorts ended scopes into frames, and thins a frame's to what may be sent.</summary>
    internal sealed class ScopeSorter
    {
        public const int MaxFrameBytes = Writer.MaxBatchBytes / 4;
        public const int MaxFrameScopes = 8192;

        // Upper bounds on what protobuf takes for a scope, and adds to a text.
        private const int ScopeBytes = 30, TextOverhead = 3;
        private const int MaxPending = 1 << 16, MaxDepth = 250;

        // No scope outlasts the one that holds it, so the longest keep their paths.
        private static readonly Comparison<EndedScope> LongestFirst = (a, b) => (b.End - b.Start, b.Order).CompareTo((a.End - a.Start, a.Order));
        private static readonly Comparison<EndedScope> ParentsFirst = (a, b) =>
            (a.Thread!.ManagedThreadId, a.Start, b.End, b.Order).CompareTo((b.Thread!.ManagedThreadId, b.Start, a.End, a.Order));

        private readonly ScopeQueue queue;
        private readonly List<EndedScope> pending = new();
        private readonly HashSet<string> texts = new();
        private readonly Stack<EndedScope> open = new();

        public ScopeSorter(ScopeQueue queue) => this.queue = queue;

        public void Gather()
        {
            for (int taken = 0; taken < MaxPending && queue.Take(out EndedScope scope); taken++)
            {
                if (pending.Count == MaxPending)
                {
                    pending.Sort(LongestFirst);
                    Keep(pending, MaxPending / 2);
                    queue.Lost.Add(MaxPending / 2);
                }
                pending.Add(scope);
            }
        }

        /// <summary>Gives a frame what ran in it. A scope that crosses its start or end is cut there.</summary>
        public void Fill(WholeFrame whole)
        {
            long start = whole.Frame.StartTicks, end = whole.Frame.EndTicks;
            whole.Scopes.Clear();
            int kept = 0;
            for (int i = 0; i < pending.Count; i++)
            {
                EndedScope scope = pending[i];
                if (scope.End > end)
                {
                    pending[kept++] = scope;
                }
                if (scope.Start < end && scope.End > start)
                {
                    scope.Start = Math.Max(scope.Start, start);
                    scope.End = Math.Min(scope.End, end);
                    whole.Scopes.Add(scope);
                }
            }
            Keep(pending, kept);
        }

        /// <summary>
        /// Leaves the scopes to send, parents first, and returns their bytes. Only the worst hitch is thinned to fit its allowance:
        /// time that thinning moves to a parent looks like growth, unless the frames to compare with were thinned alike.
        /// </summary>
        public int Afford(List<EndedScope> scopes, Worth worth, int allowance)
        {
            int recorded = scopes.Count, bytes = 0;
            bool hopeless = worth != Worth.Worst && allowance < Math.Min(MaxFrameBytes / 2, recorded * ScopeBytes);
            if (worth != Worth.Nothing && recorded > 0 && !hopeless)
            {
                bytes = KeepLongest(scopes, worth == Worth.Worst ? Math.Min(allowance, MaxFrameBytes) : MaxFrameBytes);
            }
            if (bytes == 0 || bytes > allowance)
            {
                scopes.Clear();
                // A sample that must wait is no loss, as a later frame takes its place.
                queue.Lost.Add(worth > Worth.Sample ? recorded : 0);
                return 0;
            }
            KeepShallow(scopes);
            queue.Lost.Add(recorded - scopes.Count);
            return bytes;
        }

        private static void Keep(List<EndedScope> scopes, int count) => scopes.RemoveRange(count, scopes.Count - count);

        private int KeepLongest(List<EndedScope> scopes, int mostBytes)
        {
            scopes.Sort(LongestFirst);
            texts.Clear();
            int kept = 0, bytes = 0;
            for (; kept < Math.Min(scopes.Count, MaxFrameScopes); kept++)
            {
                int more = ScopeBytes + BytesIfNew(scopes[kept].Name) + BytesIfNew(scopes[kept].Subject);
                if (bytes + more > mostBytes)
                {
                    break;
                }
                bytes += more;
            }
            Keep(scopes, kept);
            return bytes;
        }

        private int BytesIfNew(string? text) => text != null && texts.Add(text) ? TextOverhead + Writer.NameBytes(text) : 0;

        private void KeepShallow(List<EndedScope> scopes)
        {
            scopes.Sort(ParentsFirst);
            open.Clear();
            int kept = 0;
            for (int i = 0; i < scopes.Count; i++)
            {
                EndedScope scope = scopes[i];
                while (open.Count > 0 && (open.Peek().Thread != scope.Thread || open.Peek().End <= scope.Start))
                {
                    open.Pop();
                }
                if (open.Count < MaxDepth)
                {
                    open.Push(scope);
                    scopes[kept++] = scope;
                }
            }
            Keep(scopes, kept);
        }
    }
}
