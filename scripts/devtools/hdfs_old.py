"""An HDFS of Hadoop 2, which `./dev test-hadoop2` installs."""

from .hdfs import Hdfs
from .maven import class_path
from .paths import BUILD, JAVA_MODULES


class OldHdfs(Hdfs):
    """It runs on Java 8, and has no encryption key and no erasure coding."""

    def command(self, main_class: str, *arguments: str) -> list[str]:
        logging = JAVA_MODULES / "hadoop/src/main/resources"
        jars = f"{self.conf_dir}:{logging}:{class_path(JAVA_MODULES / 'hadoop2')}"
        java = [str(BUILD / "java8/bin/java"), *self.java()[1:]]
        return [*java, "-Dlog.level=INFO", "-cp", jars, main_class, *arguments]

    def _create_key(self) -> None:
        (self.directory / "keys.jceks").touch()

    def _enable_erasure_coding(self) -> None:
        pass

    def _properties(self) -> dict[str, str]:
        return {k: v for k, v in super()._properties().items() if "key.provider" not in k}
