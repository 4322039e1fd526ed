#include "base/secret_mask.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <random>

namespace forage {
namespace {

using Words = std::vector<std::string>;

TEST(SecretMask, HidesEverySpellingOfAPassword) {
  const std::vector<OptionSpec> declared = {
      OptionSpec::Text("header", "", "").Letter('H').Secret(Secrecy::kAfterName),
      OptionSpec::Text("param", "", "").Secret(Secrecy::kAfterName),
      OptionSpec::Text("body", "", "").Secret(Secrecy::kWhole),
      OptionSpec::Text("property", "", "").Secret(Secrecy::kAfterName, IsSecretClientProperty)};
  for (const Words& words : std::vector<Words>{
           {"import", "mysql://u:hunter2@h/db/t"},
           {"import", "mysql://u:a/b?c@ hunter2@h/db/t"},
           {"import", "mysql://u@h/db/t?password=hunter2&socket=/s"},
           {"import", "https://h/p?appid=hunter2"},
           {"import", "https://hunter2@h/p"},
           {"import", "u:hunter2@h/db/t"},
           {"import", "mysql:/u:hunter2@h/db/t"},
           {"import", "-HX-Thing: hunter2"},
           {"hive", "-e", "!mysql -uroot -phunter2 -e 'DO 1'"},
           {"hive", "-e", "!sqoop import --password \\\n 'a hunter2' --table t"},
           {"hive", "-e", "!beeline -n u -p hunter2"},
           {"sqoop", "eval", "-e", "CREATE USER u IDENTIFIED BY 'hunter2'"},
           {"import", "--token", "hunter2"},
           {"import", "--token=hunter2"},
           {"import", "--header", "X-Thing: hunter2"},
           {"import", "--param", "ak=hunter2"},
           {"import", "--body", "{\"a\": \"hunter2\"}"},
           {"sqoop", "import", "--password", "-hunter2"},
           {"sqoop", "import", "-password", "hunter2"},
           {"sqoop", "import", "--connect", "jdbc:mysql://h/db?user=u&password=hunter2"},
           {"sqoop", "import", "-Dfs.s3a.secret.key=hunter2"},
           {"beeline", "-n", "u", "-p", "hunter2"},
           {"beeline", "-phunter2"},
           {"beeline", "-u", "jdbc:hive2://h:10000/db;user=u;password=hunter2;ssl=true"},
           {"beeline", "-e", "!connect jdbc:hive2://h:10000 user hunter2"},
           {"hive", "--hiveconf", "javax.jdo.option.ConnectionPassword=hunter2"},
           {"sql", "-e", "CREATE TABLE t (a int) TBLPROPERTIES ('db.password' = 'a\\'hunter2')"}}) {
    EXPECT_THAT(SecretMask().HideArguments(words, declared), Not(testing::HasSubstr("hunter2")));
  }
}

TEST(SecretMask, LeavesOtherArgumentsAlone) {
  EXPECT_EQ(SecretMask().HideArguments({"fs", "-mkdir", "-p", "/a"}), "fs -mkdir -p /a");
  EXPECT_EQ(SecretMask().HideArguments(
                {"sqoop", "--password-file", "f", "--update-key", "id", "--key", "a"}),
            "sqoop --password-file f --update-key id --key a");
  EXPECT_EQ(SecretMask().HideArguments({"sqoop", "--hive-partition-key", "day"}),
            "sqoop --hive-partition-key day");
  EXPECT_EQ(SecretMask().Hide("SELECT 1 WHERE user_key = 5 AND key = 6"),
            "SELECT 1 WHERE user_key = 5 AND key = 6");
}

TEST(SecretMask, HidesSecretsInTheLineThatAnErrorQuotes) {
  EXPECT_EQ(SecretMask().MaskedMessage("denied (using password: YES)\n  ('password'='abc')\n  ^"),
            "denied (using password: YES)\n  ('password'='***')\n  ^");
}

TEST(SecretMask, MasksWhatItHasLearnt) {
  SecretMask mask;
  mask.Hide("mysql://u@h/db?password=p%40ss");
  mask.Hide("Authorization: Bearer abcdef");
  mask.AddVariable("DB_PASSWORD", "hunter2");
  mask.AddVariable("PWD", "/work");
  EXPECT_EQ(mask.Masked("p@ss abcdef hunter2 /work"), "*** *** *** /work");
}

TEST(SecretMask, MasksEscapedAndEncodedForms) {
  SecretMask mask;
  mask.Add("it's a/\"pä🔑\"");
  for (const char* form : {"it%27s%20a%2f%22p%C3%A4%F0%9F%94%91%22", "it's+a/%22pä🔑%22",
                           "it'\\''s a/\"pä🔑\"", R"(it's a\/\"p\u00e4\uD83D\udd11\")"}) {
    EXPECT_EQ(mask.Masked(std::string("<") + form + ">"), "<***>");
  }
  mask.Add("hunter2?>");
  // After "", "u:", "ab:" and "abc:", and in the alphabet for URLs.
  for (const char* form : {"aHVudGVyMj8+", "dTpodW50ZXIyPz4=", "YWI6aHVudGVyMj8+",
                           "YWJjOmh1bnRlcjI/Pg==", "YWJjOmh1bnRlcjI_Pg"}) {
    EXPECT_EQ(mask.Masked(std::string("Basic ") + form + "."), "Basic ***.");
  }
}

TEST(SecretMask, MasksASecretHoweverManyOfItsBytesAreEscaped) {
  std::mt19937 random(24);
  for (int round = 0; round < 2000; ++round) {
    std::string secret = "z";
    std::string escaped = "z";
    while (secret.size() < 8) {
      secret += "@:/?&=#'\";+z"[random() % 12];
      const int code = static_cast<unsigned char>(secret.back());
      escaped += std::array{std::string(1, secret.back()), fmt::format("%{:02X}", code),
                            fmt::format("\\u{:04x}", code)}[random() % 3];
    }
    SecretMask mask;
    mask.Add(secret);
    ASSERT_EQ(mask.Masked("a " + escaped + " b"), "a *** b") << secret;
  }
}

TEST(SecretMask, LearnsFromAShellScript) {
  for (const char* script : {"export MYSQL_PWD=hunter2", "MYSQL_PWD=hunter2 mysql -e 'DO 1'",
                             "(sqoop --password hunter2)", "A_TOKEN=abc B_TOKEN=hunter2 run",
                             "A=hunter2; B=$A; sqoop --password \"${B}\"", "curl -u etl:hunter2 h",
                             "curl -H \"Authorization: Bearer hunter2\" h",
                             "curl -H 'X-Api-Key: hunter2' h", "mysqldump \\\n -phunter2 db",
                             "sshpass -p hunter2 ssh h", "hive -e 'set fs.s3a.secret.key=hunter2'",
                             "hive -e \"select aes_encrypt(f(a, b), 'hunter2')\""}) {
    SecretMask mask;
    mask.AddShellScript(script);
    EXPECT_EQ(mask.Masked("a hunter2 b"), "a *** b") << script;
  }
  SecretMask mask;
  mask.AddShellScript("mysql -e 'DO 1'\nfind . -print");
  EXPECT_EQ(mask.Masked("print"), "print");
}

TEST(SecretMask, HidesCredentialsButNotProse) {
  for (const char* text : {"Access denied (using password: YES)", "no token: give --token TOKEN",
                           "ON a.token = b.token AND join_key='abc'"}) {
    EXPECT_EQ(SecretMask().HideCredentials(text), text);
  }
  for (const char* text :
       {"set fs.s3a.secret.key = hunter2", "> Authorization: Basic hunter2",
        R"({"access_token": "hunter2"})", "DB_PASS=hunter2", "a --password hunter2"}) {
    EXPECT_THAT(SecretMask().HideCredentials(text), Not(testing::HasSubstr("hunter2")));
  }
}

TEST(SecretMask, NeverShowsAUrlsPassword) {
  std::mt19937 random(6);
  for (int round = 0; round < 2000; ++round) {
    std::string password = "zz";
    while (password.size() < 8) password += "@:/?&=%# '\"\\;z"[random() % 14];
    const std::string line =
        SecretMask().HideArguments({"import", "mysql://u:" + password + "z@h/d/t"});
    ASSERT_EQ(line.find('z'), std::string::npos) << line;
  }
}

}  // namespace
}  // namespace forage
