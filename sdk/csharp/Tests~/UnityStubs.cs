// The part of Unity's interface that the component uses, with values for a test to set.
#pragma warning disable CA1051, CA1716, CA1720, CA1822, CS0649
using System;
using System.Collections.Generic;

namespace UnityEngine
{
    public enum RuntimePlatform
    {
        LinuxPlayer,
        WebGLPlayer,
    }

    public enum RuntimeInitializeLoadType
    {
        SubsystemRegistration,
    }

    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class RuntimeInitializeOnLoadMethodAttribute : Attribute
    {
        public RuntimeInitializeOnLoadMethodAttribute(RuntimeInitializeLoadType loadType) => _ = loadType;
    }

    public class Object
    {
        public static void DontDestroyOnLoad(Object target) => ArgumentNullException.ThrowIfNull(target);
    }

    public sealed class GameObject : Object
    {
    }

    public class MonoBehaviour : Object
    {
        public bool enabled { get; set; } = true;

        public GameObject gameObject { get; } = new();
    }

    [AttributeUsage(AttributeTargets.Class)]
    internal sealed class DefaultExecutionOrder : Attribute
    {
        public DefaultExecutionOrder(int order) => _ = order;
    }

    [AttributeUsage(AttributeTargets.Class)]
    internal sealed class DisallowMultipleComponent : Attribute
    {
    }

    [AttributeUsage(AttributeTargets.Field)]
    internal sealed class SerializeField : Attribute
    {
    }

    [AttributeUsage(AttributeTargets.Field)]
    internal sealed class TooltipAttribute : Attribute
    {
        public TooltipAttribute(string tooltip) => _ = tooltip;
    }

    public static class Application
    {
        public static RuntimePlatform platform => RuntimePlatform.LinuxPlayer;

        public static bool isEditor => false;

        public static int targetFrameRate => -1;

        public static string productName => "The Keep: II";

        public static string version => "1.4";

        public static string unityVersion => "6000.0.1f1";
    }

    public static class SystemInfo
    {
        public static string processorType => "zen";

        public static string graphicsDeviceName => "vangogh";

        public static string graphicsDeviceVersion => "Vulkan 1.3";

        public static string operatingSystem => "SteamOS";
    }

    public static class Debug
    {
        public static bool isDebugBuild => true;

        public static void LogWarning(object message) => Console.WriteLine("error " + message);
    }

    public struct FrameTiming
    {
        public double cpuFrameTime, cpuMainThreadFrameTime, cpuRenderThreadFrameTime, gpuFrameTime;
        public ulong frameStartTimestamp;
    }

    public static class FrameTimingManager
    {
        internal static Func<FrameTiming?> Source = () => null;
        private static FrameTiming? captured;

        public static void CaptureFrameTimings() => captured = Source();

        public static uint GetLatestTimings(uint numFrames, FrameTiming[] timings)
        {
            timings[0] = captured.GetValueOrDefault();
            return captured == null ? 0 : numFrames;
        }
    }
}

namespace UnityEngine.Events
{
    public delegate void UnityAction<T0, T1>(T0 arg0, T1 arg1);
}

namespace UnityEngine.SceneManagement
{
    public struct Scene
    {
        public string name { get; internal set; }
    }

    public static class SceneManager
    {
        public static event Events.UnityAction<Scene, Scene>? activeSceneChanged;

        public static Scene GetActiveScene() => new() { name = "Title" };

        internal static void Switch(string name) => activeSceneChanged?.Invoke(default, new Scene { name = name });
    }
}

namespace Unity.Profiling
{
    public readonly struct ProfilerCategory
    {
        public static ProfilerCategory Memory => default;

        public static ProfilerCategory Render => default;
    }

    public struct ProfilerRecorder : IDisposable
    {
        private static readonly Dictionary<string, long> Counters = new() { ["Total Used Memory"] = 300 << 20, ["Draw Calls Count"] = 120 };
        private string name;

        public bool Valid => Counters.ContainsKey(name);

        public int Count => 1;

        public long LastValue => Counters[name];

        public static ProfilerRecorder StartNew(ProfilerCategory category, string statName) => new() { name = statName };

        public void Dispose() => name = "";
    }
}
