using System.Reflection;

namespace Telemd.Tests
{
    internal static class Program
    {
        private static void Main(string[] args)
        {
            switch (args[0])
            {
                case "drive":
                    Driver.Play(args[1]);
                    break;
                case "bench":
                    Benchmark.Measure(args[1]);
                    break;
                default:
                    typeof(Scripts).GetMethod(args[0], BindingFlags.Public | BindingFlags.Static)!.Invoke(null, new object[] { Scripts.Options(args[1]) });
                    break;
            }
        }
    }
}
