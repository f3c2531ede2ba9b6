#nullable enable
using System.Threading;

namespace Telemd
{
    /// <summary>Takes scopes from any thread to the collector's, in fixed memory and with no lock.</summary>
    internal sealed class ScopeQueue
    {
        private const int Size = 1 << 15;

        private readonly EndedScope[] scopes = new EndedScope[Size];

        // For each place, one more than the position of the scope that has been written there.
        private readonly long[] written = new long[Size];
        private long claimed, read;

        public Tally Lost { get; } = new();

        public void Add(in EndedScope scope)
        {
            long position;
            do
            {
                position = Volatile.Read(ref claimed);
                if (position - Volatile.Read(ref read) >= Size)
                {
                    Lost.Add(1);
                    return;
                }
            }
            while (Interlocked.CompareExchange(ref claimed, position + 1, position) != position);
            scopes[position % Size] = scope;
            Volatile.Write(ref written[position % Size], position + 1);
        }

        public bool Take(out EndedScope scope)
        {
            scope = default;
            if (Volatile.Read(ref written[read % Size]) != read + 1)
            {
                return false;
            }
            scope = scopes[read % Size];
            scope.Order = read;
            Volatile.Write(ref read, read + 1);
            return true;
        }
    }
}
