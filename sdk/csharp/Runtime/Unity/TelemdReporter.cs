#nullable enable
using System;
using UnityEngine;
using UnityEngine.SceneManagement;

namespace Telemd
{
    /// <summary>Put one on an object of its own in the first scene, and the game reports until it quits.</summary>
    [DefaultExecutionOrder(-32000)] // before the game's own Awake and Update
    [DisallowMultipleComponent]
    public sealed class TelemdReporter : MonoBehaviour
    {
        // The frame in which a scene is switched, and the first that draws it.
        private const int LoadingFrames = 2;

        [SerializeField, Tooltip("The daemon's address, such as http://127.0.0.1:7470. If empty, TELEMD_SERVER; with neither, nothing is recorded.")]
        private string server = "";

        [SerializeField, Tooltip("A token that may send, if the daemon asks for one.")]
        private string token = "";

        [SerializeField, Tooltip("Letters, digits, _ or -. If empty, the product's name.")]
        private string game = "";

        [SerializeField, Tooltip("The kind of device, such as deck.")]
        private string device = "";

        private static TelemdReporter? running;
        private EngineStats? engine;
        private int loadingFrames;
        private bool paused, wasPaused;

        /// <summary>Lets the game change the options before the run starts. Subscribe before the first scene loads.</summary>
        public static event Action<RecorderOptions>? Starting;

        /// <summary>For the game's own stats, events and scopes. Each run has its own, and between runs it records nothing.</summary>
        public static Recorder Recorder { get; private set; } = new();

        // With domain reload turned off, statics outlive play mode, and the game subscribes again each time.
        [RuntimeInitializeOnLoadMethod(RuntimeInitializeLoadType.SubsystemRegistration)]
        private static void ForgetSubscribers() => Starting = null;

        // Unity disables and enables a component round a reload of scripts, and does not wake it again.
        private void OnEnable()
        {
            // A browser has no threads to send on.
            if (running != null || Application.platform == RuntimePlatform.WebGLPlayer)
            {
                return;
            }
            try
            {
                Recorder = new Recorder(Options());
            }
            catch (ArgumentException e)
            {
                Debug.LogWarning("telemd: " + e.Message);
            }
            if (Recorder.RunId.Length == 0)
            {
                return;
            }
            running = this;
            DontDestroyOnLoad(gameObject);
            engine = new EngineStats(Recorder);
            SceneManager.activeSceneChanged += OnSceneChanged;
            OnSceneChanged(default, SceneManager.GetActiveScene());
        }

        private void Update()
        {
            if (engine == null)
            {
                return;
            }
            // A pause must not count towards a load's time.
            Recorder.EnginePhase = wasPaused ? "hidden" : loadingFrames > 0 ? "loading" : null;
            loadingFrames = Math.Max(0, loadingFrames - (wasPaused ? 0 : 1));
            wasPaused = paused;
            engine.EndFrame();
        }

        private void OnApplicationPause(bool pause)
        {
            paused = pause;
            wasPaused |= pause;
            // A phone may end a paused game with no further word.
            if (pause && engine != null)
            {
                Update();
                Recorder.SendSoon();
            }
        }

        private void OnApplicationQuit() => OnDisable();

        private void OnDisable()
        {
            if (engine != null)
            {
                SceneManager.activeSceneChanged -= OnSceneChanged;
                engine.Stop();
                engine = null;
                Recorder.Dispose();
                Recorder = new Recorder();
                running = null;
            }
        }

        private void OnSceneChanged(Scene from, Scene to)
        {
            Recorder.Zone = to.name;
            loadingFrames = LoadingFrames;
        }

        private RecorderOptions Options()
        {
            var options = new RecorderOptions
            {
                Server = server,
                Token = token,
                Game = game,
                Device = device,
                BuildConfig = Application.isEditor ? "Editor" : Debug.isDebugBuild ? "Development" : "Release",
                TargetFps = Math.Max(0, Application.targetFrameRate),
                Cpu = SystemInfo.processorType,
                Gpu = SystemInfo.graphicsDeviceName,
                Driver = SystemInfo.graphicsDeviceVersion,
                OS = SystemInfo.operatingSystem,
                OnError = message => Debug.LogWarning("telemd: " + message),
                SurvivesExceptions = true,
                Settings = { ["unity"] = Application.unityVersion },
            };
            Starting?.Invoke(options);
            // The variables come before the project's own names.
            options = Run.WithVariables(options);
            options.Game = Run.Or(options.Game, Run.Slug(Application.productName));
            options.Build = Run.Or(options.Build, Application.version);
            return options;
        }
    }
}
